// The events of AG-UI 1.0, in which an approval is an interrupt.
import { z } from "zod";
import type { Agent } from "../agent/agent.ts";
import type { Words } from "../prompt/chat/transcript.ts";
import type { MethodView } from "../prompt/chat/view.ts";
import { agUiMessages } from "../prompt/chat/write.ts";
import { checkOptions } from "../values/options.ts";
import { type Asked, type Protocol, reasonChars, type Writer } from "./protocol.ts";
import { type ChatOptions, respond } from "./respond.ts";

const id = z.string().min(1).max(200);
const part = z.looseObject({ type: z.string() });
const verdict = z.object({ approved: z.boolean(), reason: z.string().max(reasonChars).optional() });
const bodySchema = z.object({
  threadId: id,
  runId: id,
  messages: z.array(z.looseObject({ id, role: z.string() })),
  resume: z
    .array(z.object({ interruptId: id, status: z.enum(["resolved", "cancelled"]), payload: z.unknown().optional() }))
    .default([]),
});
const content = z.union([z.string(), z.array(part)]).nullish();

type Body = z.infer<typeof bodySchema>;

const responseSchema = {
  type: "object",
  properties: { approved: { type: "boolean" }, reason: { type: "string" } },
  required: ["approved"],
};

function partsOf(given: unknown): Record<string, unknown>[] {
  const parts = checkOptions(content, given, "A message's content") ?? [];
  if (typeof parts === "string") return [{ type: "text", text: parts }];
  return parts.map(({ type, text, source, metadata }) => {
    const { type: kind, value, mimeType } = Object(source);
    const data = kind === "file" ? undefined : value;
    return type === "text"
      ? { type, text }
      : { type: "file", data, mediaType: mimeType, filename: Object(metadata).filename };
  });
}

function read(given: unknown): Asked {
  const body = checkOptions(bodySchema, given, "The request");
  return {
    chatId: body.threadId,
    messages: body.messages.flatMap(({ id, role, content }) =>
      role === "user" || role === "assistant" ? { id, role, parts: partsOf(content) } : [],
    ),
    verdicts: body.resume.map(({ interruptId, status, payload }) => ({
      id: interruptId,
      ...(status === "cancelled" ? { approved: false } : checkOptions(verdict, payload, "An interrupt's payload")),
      isCurrent: true,
    })),
    hasMessage: body.messages.at(-1)?.role === "user",
    isRepeat: false,
    writer: (send) => writer(send, body),
  };
}

function writer(send: (event: object) => void, { threadId, runId, messages }: Body): Writer {
  /** All that this run has shown, as it now stands. */
  const shown = new Map<string, Words | MethodView>();
  const asked = new Set(messages.map(({ id }) => id));
  let open: Words | undefined;
  const close = (): void => {
    const messageId = open?.id;
    if (open?.type === "text") send({ type: "TEXT_MESSAGE_END", messageId });
    else if (open) for (const type of ["REASONING_MESSAGE_END", "REASONING_END"]) send({ type, messageId });
    open = undefined;
  };
  send({ type: "RUN_STARTED", threadId, runId });
  return {
    words(part, delta) {
      const messageId = part.id;
      const kind = part.type === "text" ? "TEXT_MESSAGE" : "REASONING_MESSAGE";
      if (open !== part) {
        close();
        if (part.type === "reasoning") send({ type: "REASONING_START", messageId });
        send({ type: `${kind}_START`, messageId, role: part.type === "text" ? "assistant" : "reasoning" });
      }
      open = part;
      shown.set(messageId, part);
      send({ type: `${kind}_CONTENT`, messageId, delta });
    },
    withdraw(parts) {
      if (parts.length === 0) return;
      close();
      for (const { id } of parts) shown.delete(id);
      const added = [...shown.values()].flatMap(agUiMessages).filter(({ id }) => !asked.has(id));
      send({ type: "MESSAGES_SNAPSHOT", messages: [...messages, ...added] });
    },
    method(view) {
      const { id: toolCallId, method, status, input } = view;
      const before = (shown.get(toolCallId) as MethodView | undefined)?.status;
      shown.set(toolCallId, view);
      if (!before && !asked.has(toolCallId)) {
        close();
        send({ type: "TOOL_CALL_START", toolCallId, toolCallName: method, parentMessageId: toolCallId });
      }
      // The arguments can be sent only once, and an approval shows more of them, so they wait for the outcome.
      if (status !== "running" && (before ?? "running") === "running" && !asked.has(toolCallId)) {
        send({ type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(input) });
        send({ type: "TOOL_CALL_END", toolCallId });
      }
      const [, result] = agUiMessages(view);
      if (result) send({ type: "TOOL_CALL_RESULT", toolCallId, messageId: result.id, content: result.content });
    },
    end(message) {
      close();
      const interrupts = [...shown.values()].flatMap((view) =>
        view.type === "method" && view.status === "pending" && view.approval
          ? {
              id: view.approval.id,
              reason: "tool_call",
              toolCallId: view.id,
              message: `Allow ${view.method}?`,
              responseSchema,
            }
          : [],
      );
      const outcome = interrupts.length > 0 ? { type: "interrupt", interrupts } : { type: "success" };
      send(message === undefined ? { type: "RUN_FINISHED", threadId, runId, outcome } : { type: "RUN_ERROR", message });
    },
  };
}

const agUi: Protocol = { name: "agUiResponse", headers: {}, last: "", read };

/** Answers a run of an AG-UI client: a message, or the person's verdicts on approvals. The options are `chatResponse`'s. */
export function agUiResponse<A extends Agent>(request: Request, options: ChatOptions<A>): Promise<Response> {
  return respond(agUi, request, options);
}
