// From a model's name to a GGUF file on this disk.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { LacunaError } from "../../values/errors.ts";
import { fetchFiles, folderOf } from "./hub.ts";

const qwen3 = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M";
const aliases = new Map([
  ["default", qwen3],
  ["qwen3-4b", qwen3],
  ["qwen2.5-coder-1.5b", "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF:Q4_K_M"],
  ["smollm3-3b", "ggml-org/SmolLM3-3B-GGUF"],
  ["smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF"],
  ["smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct-GGUF"],
  ["smollm2-135m", "bartowski/SmolLM2-135M-Instruct-GGUF:Q8_0"],
]);

/** Taken in this order when the name gives no quantization. */
const usualQuants = ["Q4_K_M", "Q8_0"];
const shard = /-(\d{5})-of-(\d{5})(?=\.gguf$)/i;

/** The path of the model's file, fetched if need be. A model that is already here needs no network. */
export async function findWeights(name: string): Promise<string> {
  if (/\.gguf$/i.test(name)) {
    const path = resolve(name.replace(/^~(?=[/\\])/, homedir));
    if (existsSync(path)) return path;
    throw new LacunaError("invalid", `There is no model file at ${path}. Check the path after "local/".`);
  }
  const [, repo, quant] = /^(\w[\w.-]*\/\w[\w.-]*)(?::([\w-]+))?$/.exec(aliases.get(name.toLowerCase()) ?? name) ?? [];
  if (!repo) {
    const forms = `${[...aliases.keys()].join(", ")}, a Hugging Face owner/repo[:quant], or the path of a .gguf file`;
    throw new LacunaError("invalid", `"local/${name}" names no model. After "local/" write one of ${forms}.`);
  }
  const folder = folderOf(repo);
  const [cached] = choose(await readdir(folder).catch(() => []), quant);
  if (cached) return join(folder, cached);
  const [first] = await fetchFiles(repo, (paths) => {
    const chosen = choose(paths, quant);
    if (chosen.length === 0) throw noFileError(repo, quant, paths);
    return chosen;
  });
  return first as string;
}

function noFileError(repo: string, quant: string | undefined, paths: readonly string[]): LacunaError {
  const present = paths.filter(isModel).map((path) => basename(path));
  const message = present.length
    ? `${repo} has no ${quant ?? usualQuants.join(" or ")} GGUF file. ` +
      `Put the quantization of one of these after a colon: ${present.join(", ")}.`
    : `${repo} has no GGUF file, and llama.cpp loads no other kind, such as safetensors. Name a repository with GGUF ` +
      "files, whose name usually ends in -GGUF, or convert the model with llama.cpp's convert_hf_to_gguf.py and name " +
      'the result, as in "local/./model.gguf".';
  return new LacunaError("invalid", message);
}

/** The file with that quantization, or all its shards in order. Empty unless they are all there. */
function choose(paths: readonly string[], quant: string | undefined): string[] {
  const models = paths.filter(isModel).sort();
  const whole = (path: string): string => path.replace(shard, "");
  for (const wanted of quant ? [quant] : usualQuants) {
    const ending = new RegExp(`(^|[-._/])${wanted}\\.gguf$`, "i");
    for (const first of models.filter((path) => ending.test(whole(path)))) {
      const parts = shard.test(first)
        ? models.filter((path) => shard.test(path) && whole(path) === whole(first))
        : [first];
      if (parts.length === Number(shard.exec(first)?.[2] ?? 1)) return parts;
    }
  }
  return [];
}

function isModel(path: string): boolean {
  return /\.gguf$/i.test(path) && !/mmproj/i.test(path);
}
