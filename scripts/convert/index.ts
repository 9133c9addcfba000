// Makes the files that Lacuna loads out of safetensors, for hubs and mirrors that serve nothing else. Each file goes
// where a download of it would, and is made once.
import { existsSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fetchFiles, folderOf } from "../../src/models/local/hub.ts";
import { withLock } from "../../src/values/lock.ts";
import { bertClassifier } from "./bert.ts";
import { convert, describe, isDescription, isWeights } from "./smollm.ts";

export const rerankerRepo = "cross-encoder/ms-marco-MiniLM-L6-v2";

/** The path of a SmolLM2 or SmolLM3 checkpoint as GGUF with 8-bit weights. */
export async function smollmGguf(repo: string): Promise<string> {
  const folder = folderOf(repo);
  const target = join(folder, `${basename(repo)}-Q8_0.gguf`);
  if (existsSync(target)) return target;
  await fetchFiles(repo, (paths) => paths.filter(isDescription));
  const description = await describe(folder);
  await writeOnce(target, async (part) => {
    const shards = await fetchFiles(repo, (paths) => paths.filter(isWeights).sort());
    console.error(`Converting ${repo} to GGUF.`);
    await convert(shards, description, part);
    for (const shard of shards) await rm(shard);
  });
  return target;
}

/** The path of the model of `reranker: "local"`, converted only if the hub has no ONNX file of it. */
export async function rerankerOnnx(): Promise<string> {
  const target = join(folderOf(rerankerRepo), "model.onnx");
  if (existsSync(target)) return target;
  const [config = "", weights = ""] = await fetchFiles(rerankerRepo, (paths) => [
    "config.json",
    paths.includes("onnx/model.onnx") ? "onnx/model.onnx" : "model.safetensors",
  ]);
  await writeOnce(target, async (part) => {
    await writeFile(part, bertClassifier(JSON.parse(await readFile(config, "utf8")), await readFile(weights)));
  });
  return target;
}

/** `target` appears only when it is whole. */
function writeOnce(target: string, write: (part: string) => Promise<void>): Promise<void> {
  return withLock(`${target}.lock`, async () => {
    if (existsSync(target)) return;
    await write(`${target}.part`);
    await rename(`${target}.part`, target);
  });
}
