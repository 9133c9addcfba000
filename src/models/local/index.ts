// `local/NAME`: an AI SDK language model over llama.cpp, in this process.
import { randomUUID } from "node:crypto";
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { LacunaError, messageOf } from "../../values/errors.ts";
import type { ProviderModel } from "../model.ts";
import { type Engine, loadEngine, loadLibrary } from "./engine.ts";
import { formOf, type Reading } from "./forms.ts";
import { historyOf } from "./history.ts";
import { findWeights } from "./weights.ts";

/** Small models can repeat themselves until the window is full, which takes a CPU very long. */
const defaultOutputTokens = 2048;

/** By file, so that all agents of a process share one copy of the weights. */
const engines = new Map<string, Promise<Engine>>();
const models = new Map<string, LocalModel>();

type LocalModel = ProviderModel & { contextTokens: number };

/** `name` is `default`, an alias, a Hugging Face `owner/repo[:quant]` or the path of a .gguf file. */
export async function localModel(name: string): Promise<LocalModel> {
  // A missing package should be reported before gigabytes are fetched.
  await loadLibrary();
  const path = await findWeights(name);
  const loading = engines.get(path) ?? loadEngine(path);
  engines.set(path, loading);
  loading.catch(() => engines.delete(path));
  const engine = await loading;
  const key = `${name}\n${path}`;
  const model: LocalModel = models.get(key) ?? {
    specificationVersion: "v3",
    provider: "local",
    modelId: name,
    supportedUrls: {},
    contextTokens: engine.contextTokens,
    doGenerate: async (options) => begin(engine, options, new AbortController(), () => {}),
    doStream: async (options) => ({ stream: stream(engine, options) }),
  };
  models.set(key, model);
  return model;
}

function stream(engine: Engine, options: LanguageModelV3CallOptions): ReadableStream<LanguageModelV3StreamPart> {
  const stop = new AbortController();
  return new ReadableStream({
    start(controller) {
      const emit = (part: LanguageModelV3StreamPart): void => {
        if (!stop.signal.aborted) controller.enqueue(part);
      };
      emit({ type: "stream-start", warnings: [] });
      begin(engine, options, stop, emit)
        .then(({ content, usage, finishReason }) => {
          for (const part of content) if (part.type === "tool-call") emit(part);
          emit({ type: "finish", usage, finishReason });
          controller.close();
        })
        .catch((error) => controller.error(error));
    },
    cancel: (reason) => stop.abort(reason),
  });
}

/** Throws at once for a request that cannot be served. An abort rejects at once, though the engine ends its step first. */
function begin(
  engine: Engine,
  options: LanguageModelV3CallOptions,
  stop: AbortController,
  emit: (part: LanguageModelV3StreamPart) => void,
): Promise<LanguageModelV3GenerateResult> {
  const { abortSignal, temperature = 0.2, topK, topP, seed } = options;
  abortSignal?.throwIfAborted();
  const form = formOf(options);
  const prompt = engine.tokenize(historyOf(options, form));
  const id = `call_${randomUUID().slice(0, 8)}`;
  const send = deltas(id, emit);
  const abort = (): void => stop.abort(abortSignal?.reason);
  abortSignal?.addEventListener("abort", abort);
  const aborted = new Promise<never>((_, reject) =>
    stop.signal.addEventListener("abort", () => reject(stop.signal.reason)),
  );
  const running = engine.run({
    prompt,
    opening: form.opening ?? "",
    grammar: form.grammar,
    stops: [form.stop ?? "", ...(options.stopSequences ?? [])].filter(Boolean),
    isComplete: form.isComplete,
    maxTokens: options.maxOutputTokens ?? defaultOutputTokens,
    sampling: { temperature, topK, topP, seed: seed ?? Math.floor(Math.random() * 2 ** 31) },
    signal: stop.signal,
    onText: (text) => send(form.read(text, false)),
  });
  const result = running.then(({ text, whole, reusedTokens, outputTokens }): LanguageModelV3GenerateResult => {
    const { text: said, call } = form.read(text, whole);
    send({ text: said, ...(call && { call }) });
    if (said) emit({ type: "text-end", id: `${id}_text` });
    if (call) emit({ type: "tool-input-end", id });
    return {
      content: [
        ...(said || !call ? [{ type: "text", text: said } as const] : []),
        ...(call ? [{ type: "tool-call", toolCallId: id, toolName: call.tool, input: call.input } as const] : []),
      ],
      finishReason: { unified: whole ? (call ? "tool-calls" : "stop") : "length", raw: undefined },
      usage: {
        inputTokens: {
          total: prompt.length,
          noCache: prompt.length - reusedTokens,
          cacheRead: reusedTokens,
          cacheWrite: 0,
        },
        outputTokens: { total: outputTokens, text: outputTokens, reasoning: 0 },
      },
      warnings: [],
    };
  }, failed);
  return Promise.race([aborted, result]).finally(() => abortSignal?.removeEventListener("abort", abort));
}

function failed(cause: unknown): never {
  throw new LacunaError("provider", `llama.cpp failed: ${messageOf(cause)}`, { cause });
}

/** Turns a growing reading into stream parts. */
function deltas(id: string, emit: (part: LanguageModelV3StreamPart) => void): (reading: Reading) => void {
  let textSent = 0;
  let inputSent: number | undefined;
  return ({ text, call }) => {
    if (text.length > textSent) {
      if (textSent === 0) emit({ type: "text-start", id: `${id}_text` });
      emit({ type: "text-delta", id: `${id}_text`, delta: text.slice(textSent) });
      textSent = text.length;
    }
    if (!call) return;
    if (inputSent === undefined) emit({ type: "tool-input-start", id, toolName: call.tool });
    const delta = call.input.slice(inputSent);
    if (delta) emit({ type: "tool-input-delta", id, delta });
    inputSent = call.input.length;
  };
}
