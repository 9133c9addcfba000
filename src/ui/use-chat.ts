// The AI SDK's UI message stream, which `useChat` reads in versions 6 and 7.
import { z } from "zod";
import type { Agent } from "../agent/agent.ts";
import { isWithdrawn } from "../prompt/chat/read.ts";
import type { Words } from "../prompt/chat/transcript.ts";
import { toolOf, toolState } from "../prompt/chat/write.ts";
import { checkOptions } from "../values/options.ts";
import { type Asked, type Protocol, reasonChars, type Writer } from "./protocol.ts";
import { type ChatOptions, respond } from "./respond.ts";

const id = z.string().min(1).max(200);
const verdict = z.object({ id, approved: z.boolean(), reason: z.string().max(reasonChars).optional() });
const bodySchema = z.object({
  id: id.default("chat"),
  messages: z.array(z.object({ id, role: z.string(), parts: z.array(z.looseObject({ type: z.string() })) })),
  trigger: z.string().optional(),
  messageId: id.optional(),
});

function read(body: unknown): Asked {
  const { id: chatId, messages, trigger, messageId } = checkOptions(bodySchema, body, "The request");
  // The client names the assistant's message that it will add the response to, which may be an earlier one.
  const continued = trigger === "regenerate-message" ? undefined : messages.find((message) => message.id === messageId);
  const current = continued?.role === "assistant" ? continued : messages.at(-1);
  return {
    chatId,
    messages: messages.flatMap(({ id, role, parts }) => {
      const plain = parts.filter((part) => part.type === "file" || (part.type === "text" && !isWithdrawn(part)));
      return role === "user" || role === "assistant" ? { id, role, parts: plain } : [];
    }),
    verdicts: messages.flatMap((message) =>
      message.parts
        .filter(({ state }) => state === "approval-responded")
        .map(({ approval }) => ({ ...checkOptions(verdict, approval, "An approval"), isCurrent: message === current })),
    ),
    hasMessage: current?.role === "user",
    isRepeat: trigger === "regenerate-message" || continued?.role === "user",
    writer: (send) => writer(send, current?.parts.map(({ toolCallId }) => toolCallId) ?? []),
  };
}

/**
 * No steps are marked, since the client sends its verdicts by itself only for approvals in the last step. A part stays
 * open until the end, because closing it is the only way to mark it as withdrawn.
 */
function writer(send: (chunk: object) => void, known: unknown[]): Writer {
  const open = new Set<Words>();
  const begun = new Set(known);
  const close = (parts: Iterable<Words>, more?: object): void => {
    for (const part of parts) if (open.delete(part)) send({ type: `${part.type}-end`, id: part.id, ...more });
  };
  send({ type: "start" });
  return {
    words(part, delta) {
      if (!open.has(part)) send({ type: `${part.type}-start`, id: part.id });
      open.add(part);
      send({ type: `${part.type}-delta`, id: part.id, delta });
    },
    withdraw: (parts) => close(parts, { providerMetadata: { lacuna: { withdrawn: true } } }),
    method(view) {
      const { toolCallId, toolName, input, providerExecuted } = toolOf(view);
      const tool = { toolCallId, providerExecuted, dynamic: true };
      const now = toolState(view);
      if (!begun.has(toolCallId) || now.state === "approval-requested") {
        send({ type: "tool-input-available", ...tool, toolName, input });
      }
      begun.add(toolCallId);
      if (now.state === "approval-requested") {
        send({ type: "tool-approval-request", toolCallId, approvalId: now.approval.id });
      } else if (now.state === "output-denied") send({ type: "tool-output-denied", toolCallId });
      else if (now.state === "output-error") send({ type: "tool-output-error", ...tool, errorText: now.errorText });
      else if (now.state === "output-available") send({ type: "tool-output-available", ...tool, output: now.output });
    },
    end(errorText) {
      close(open);
      send(errorText === undefined ? { type: "finish", finishReason: "stop" } : { type: "error", errorText });
    },
  };
}

const useChat: Protocol = {
  name: "chatResponse",
  headers: { "x-vercel-ai-ui-message-stream": "v1" },
  last: "data: [DONE]\n\n",
  read,
};

/**
 * Answers a request of the AI SDK's `useChat`: a message, or the person's verdicts on approvals.
 * @example
 * export const POST = (request: Request) =>
 *   chatResponse(request, { agent: new Desk(), reply: (desk, { message, history }) => desk.chat(message, history) });
 */
export function chatResponse<A extends Agent>(request: Request, options: ChatOptions<A>): Promise<Response> {
  return respond(useChat, request, options);
}
