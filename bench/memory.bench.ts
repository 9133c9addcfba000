// Evidence recall on BFCL's memory conversations, and how often spontaneous recall speaks when it should and should not.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rerankerOnnx } from "../scripts/convert/index.ts";
import { attach, type Host } from "../src/agent/extend.ts";
import { Memory, type MemoryOptions } from "../src/memory/index.ts";
import { embed } from "../src/memory/models/local.ts";
import { sharedData } from "../test/support/shared.ts";
import type { Figure } from "./figure.ts";
import { type Collection, collections } from "./memory/conversations.ts";
import { bm25, nooa, type Rankings } from "./memory/rivals.ts";

type Setup = Omit<MemoryOptions, "path">;

const percent = (hits: readonly boolean[]): number => (100 * hits.filter(Boolean).length) / hits.length;

async function filled(path: string, { records }: Collection, setup: Setup): Promise<[Memory, string[]]> {
  const memory = new Memory({ path, ...setup });
  const known = new Map((await memory.list({ limit: records.length })).map(({ id, text }) => [text, id]));
  const ids: string[] = [];
  for (const text of records) ids.push(known.get(text) ?? (await memory.remember(text)).id);
  return [memory, ids];
}

async function lacuna(path: string, collection: Collection, setup: Setup): Promise<Rankings> {
  const [memory, ids] = await filled(path, collection, setup);
  const rankings: Rankings = [];
  for (const { text } of collection.questions)
    rankings.push((await memory.recall(text)).map(({ id }) => ids.indexOf(id)));
  await memory.close();
  return rankings;
}

async function localVectors(sets: readonly Collection[]): Promise<Record<string, number[]>> {
  const texts = sets.flatMap(({ records, questions }) => [...records, ...questions.map(({ text }) => text)]);
  const vectors = await embed(texts);
  return Object.fromEntries(texts.map((text, at) => [text, [...(vectors[at] ?? [])]]));
}

async function evidenceRecall(data: string, folder: string, unit: "turn" | "sentence"): Promise<Figure[]> {
  const sets = collections(data, unit);
  const questions = sets.flatMap((set) => set.questions);
  const figures: Figure[] = [];
  const score = (name: string, rankings: Rankings, least: number[] = []): number[] =>
    [5, 10].map((k, at) => {
      const hits = questions.map(({ evidence }, q) =>
        evidence.some((place) => rankings[q]?.slice(0, k).includes(place)),
      );
      const value = hits.filter(Boolean).length;
      const heldOut = hits.filter((_, q) => questions[q]?.heldOut);
      const counted = `of ${hits.length} (held out: ${heldOut.filter(Boolean).length} of ${heldOut.length})`;
      figures.push({ name: `${unit}s, ${name}: evidence in the best ${k}`, value, unit: counted, atLeast: least[at] });
      return value;
    });
  const ours = async (setup: Setup): Promise<Rankings> => {
    const rankings: Rankings = [];
    for (const [at, set] of sets.entries())
      rankings.push(...(await lacuna(join(folder, `${unit}${at}.db`), set, setup)));
    return rankings;
  };
  const plain = score("BM25", sets.flatMap(bm25));
  const rivals = [plain];
  const [own, given] = nooa(sets, await localVectors(sets));
  rivals.push(score("nooa-memory", own));
  score("nooa-memory given the local embedder's vectors", given);
  const ahead = [0, 1].map((at) => 1 + Math.max(...rivals.map((rival) => rival[at] ?? 0)));
  score("no embedder", await ours({}), plain);
  score("local embedder", await ours({ embedder: "local" }), ahead);
  await rerankerOnnx();
  score("local embedder and reranker", await ours({ embedder: "local", reranker: "local" }));
  return figures;
}

async function spontaneous(data: string, folder: string, strangers: string[], setup: Setup): Promise<Figure[]> {
  const shown: boolean[] = [];
  const spoke: boolean[] = [];
  for (const [at, set] of collections(data, "sentence").entries()) {
    const [memory, ids] = await filled(join(folder, `sentence${at}.db`), set, setup);
    const { context } = memory[attach]({ agent: {}, signal: () => undefined } as Host);
    const block = async (news: string): Promise<string> =>
      (await context?.({ callId: "", thread: "", news, shown: [] })) ?? "";
    for (const { text, evidence } of set.questions) {
      const found = await block(text);
      shown.push(evidence.some((place) => found.includes(ids[place] as string)));
    }
    for (const text of strangers) spoke.push((await block(text)) !== "");
    await memory.close();
  }
  const name = `spontaneous, ${setup.embedder ?? "no"} embedder`;
  return [
    { name: `${name}: shows the evidence`, value: percent(shown), unit: "%" },
    { name: `${name}: shows anything for an unrelated question`, value: percent(spoke), unit: "%" },
  ];
}

export default async function (): Promise<Figure[]> {
  const [data, unrelated] = [sharedData("bfcl-memory"), sharedData("bfcl-web-search")];
  if (!data || !unrelated) return [];
  const strangers = readFileSync(join(unrelated, "BFCL_v4_web_search.json"), "utf8")
    .trim()
    .split("\n")
    .map((line): string => JSON.parse(line).question[0][0].content);
  const folder = mkdtempSync(join(tmpdir(), "lacuna-bench-"));
  try {
    return [
      ...(await evidenceRecall(data, folder, "turn")),
      ...(await evidenceRecall(data, folder, "sentence")),
      ...(await spontaneous(data, folder, strangers, {})),
      ...(await spontaneous(data, folder, strangers, { embedder: "local" })),
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
