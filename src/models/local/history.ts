import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
} from "@ai-sdk/provider";
import type { ChatHistoryItem } from "node-llama-cpp";
import { decodeText } from "../../values/decode.ts";
import { LacunaError } from "../../values/errors.ts";
import { type Form, writeCall } from "./forms.ts";

type Part = Exclude<LanguageModelV3Message["content"], string>[number];

/** The prompt as plain turns, which every chat template can render, ending with the start of the model's own. */
export function historyOf(options: LanguageModelV3CallOptions, form: Form): ChatHistoryItem[] {
  const system: (string | undefined)[] = [];
  const turns: ChatHistoryItem[] = [];
  for (const message of options.prompt) {
    if (message.role === "system") {
      system.push(message.content);
      continue;
    }
    const text = joined(message.content.map((part) => textOf(part, options)));
    turns.push(message.role === "assistant" ? { type: "model", response: [text] } : { type: "user", text });
  }
  const text = joined([...system, form.instructions]);
  if (text) turns.unshift({ type: "system", text });
  return [...turns, { type: "model", response: form.opening ? [form.opening] : [] }];
}

function textOf(part: Part, options: LanguageModelV3CallOptions): string | undefined {
  if (part.type === "text") return part.text;
  if (part.type === "tool-call") return writeCall(options, part.toolName, part.input);
  if (part.type === "tool-result") return `Output:\n${outputText(part.output)}`;
  if (part.type !== "file") return undefined;
  if (!/^text\/|[/+]json$/.test(part.mediaType) || part.data instanceof URL) throw noMedia(part.mediaType);
  return decodeText(
    typeof part.data === "string" ? Buffer.from(part.data, "base64") : part.data,
    part.filename ?? "A file",
  );
}

function outputText(output: LanguageModelV3ToolResultOutput): string {
  if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
  if (output.type === "text" || output.type === "error-text") return output.value;
  if (output.type !== "content") return JSON.stringify(output.value);
  const texts = output.value.map((item) => {
    if (item.type === "text") return item.text;
    throw noMedia("mediaType" in item && item.mediaType ? item.mediaType : item.type);
  });
  return joined(texts);
}

function joined(texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

function noMedia(kind: string): LacunaError {
  const advice = 'Use a hosted model, or serve one that can with llama-server and name it "compatible/...".';
  return new LacunaError("unsupported", `An embedded model reads only text, and was sent ${kind}. ${advice}`);
}
