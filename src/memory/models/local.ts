// The embedding model and the reranker that run on this machine. Each loads once in a process, when first needed.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import type { InferenceSession, Tensor } from "onnxruntime-node";
import { fetchFiles, folderOf } from "../../models/local/hub.ts";
import { missingPeer } from "../../values/peer.ts";

interface Loaded {
  tokenizer: Tokenizer;
  /** The model's first output for one sequence of tokens, or for a pair. */
  run(first: number[], second?: number[]): Promise<Tensor>;
}

const maxTokens = { embedder: 256, reranker: 320, query: 96 };

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () =>
    (loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
}

type Runtime = typeof import("onnxruntime-node");

/** Required, since loaders disagree on how to import this CommonJS package. */
export const runtime = once(async (): Promise<Runtime> => {
  const load = async (): Promise<Runtime> => createRequire(import.meta.url)("onnxruntime-node");
  // Its install script only fetches a CUDA build, which is not used.
  return load().catch(missingPeer("onnxruntime-node --ignore-scripts", "A local embedder or reranker"));
});

async function load(repo: string, weights: string): Promise<Loaded> {
  const ort = await runtime();
  const folder = folderOf(repo);
  const paths = ["tokenizer.json", "tokenizer_config.json", weights];
  const absent = paths.filter((path) => !existsSync(join(folder, basename(path))));
  if (absent.length > 0) await fetchFiles(repo, () => absent);
  const json = async (name: string): Promise<never> => JSON.parse(await readFile(join(folder, name), "utf8")) as never;
  const options: InferenceSession.SessionOptions = {
    intraOpNumThreads: Math.max(1, Math.min(4, availableParallelism() >> 1)),
    logSeverityLevel: 3,
  };
  const session = await ort.InferenceSession.create(join(folder, basename(weights)), options);
  const tensor = (values: number[]): Tensor =>
    new ort.Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);
  return {
    tokenizer: new Tokenizer(await json("tokenizer.json"), await json("tokenizer_config.json")),
    async run(first, second = []) {
      const ids = [...first, ...second];
      const segments = ids.map((_, at) => (at < first.length ? 0 : 1));
      const inputs = { input_ids: ids, token_type_ids: segments, attention_mask: ids.map(() => 1) };
      const used = Object.entries(inputs).filter(([name]) => session.inputNames.includes(name));
      const outputs = await session.run(Object.fromEntries(used.map(([name, values]) => [name, tensor(values)])));
      return outputs[session.outputNames[0] as string] as Tensor;
    },
  };
}

const embedder = once(() => load("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"));
const reranker = once(() => load("cross-encoder/ms-marco-MiniLM-L6-v2", "onnx/model.onnx"));

/** [CLS], at most `most` tokens in all, [SEP]. */
function tokens(tokenizer: Tokenizer, text: string, most: number): number[] {
  const { ids } = tokenizer.encode(text.slice(0, 10 * most));
  return ids.length <= most ? ids : [...ids.slice(0, most - 1), ...ids.slice(-1)];
}

/** Texts run one at a time: in a batch, a quantized model's result for one depends on the others. */
export async function embed(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]> {
  const { tokenizer, run } = await embedder();
  const vectors: Float32Array[] = [];
  for (const text of texts) {
    signal?.throwIfAborted();
    const ids = tokens(tokenizer, text, maxTokens.embedder);
    const states = (await run(ids)).data as Float32Array;
    const sum = new Float32Array(states.length / ids.length);
    for (let at = 0; at < states.length; at++)
      sum[at % sum.length] = (sum[at % sum.length] as number) + (states[at] as number);
    vectors.push(sum);
  }
  return vectors;
}

export async function rerank(query: string, texts: readonly string[], signal?: AbortSignal): Promise<number[]> {
  const { tokenizer, run } = await reranker();
  const first = tokens(tokenizer, query, maxTokens.query);
  const logits: number[] = [];
  for (const text of texts) {
    signal?.throwIfAborted();
    const second = tokens(tokenizer, text, maxTokens.reranker - first.length).slice(1);
    const { data } = await run(first, second);
    logits.push(Number(data[0]));
  }
  return logits;
}
