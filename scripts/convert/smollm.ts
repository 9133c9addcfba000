// Converts SmolLM2 and SmolLM3 checkpoints to GGUF.
import { createWriteStream } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { LacunaError } from "../../src/values/errors.ts";
import { blockWeights, type Field, header, padded, quantize, type Tensor, widen } from "./gguf.ts";

const descriptionFiles = ["config.json", "tokenizer.json", "tokenizer_config.json"];
/** Newer checkpoints keep the template here, and older ones in tokenizer_config.json. */
const templateFile = "chat_template.jinja";
export const isDescription = (path: string): boolean => descriptionFiles.includes(path) || path === templateFile;
export const isWeights = (path: string): boolean => /^model(-\d+-of-\d+)?\.safetensors$/.test(path);

/** By architecture, which llama.cpp calls the same: the tokenizer's splitters, and llama.cpp's name for them. */
const families: Record<string, { splitters: string; pre: string }> = {
  llama: { splitters: "Digits,ByteLevel", pre: "smollm" },
  smollm3: { splitters: "Split,ByteLevel", pre: "llama-bpe" },
};

interface Config {
  model_type: string;
  rope_scaling?: unknown;
  max_position_embeddings: number;
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  pre_tokenizer?: { pretokenizers?: { type: string }[] };
  added_tokens: { id: number; content: string; special: boolean }[];
  model: { vocab: Record<string, number>; merges: (string | string[])[] };
}

interface Description {
  config: Config;
  tokenizer: Tokenizer;
  template: string;
  pre: string;
}

interface Source extends Tensor {
  path: string;
  start: number;
  end: number;
}

const tensorNames: Record<string, string> = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  lm_head: "output",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

/** Reads the small files of a checkpoint, so that one which cannot be converted is refused before its weights are fetched. */
export async function describe(folder: string): Promise<Description> {
  const texts = await Promise.all(descriptionFiles.map((name) => readFile(join(folder, name), "utf8")));
  const [config, tokenizer, chat] = texts.map((text) => JSON.parse(text)) as [
    Config,
    Tokenizer,
    Record<string, unknown>,
  ];
  const family = families[config.model_type];
  if (!family || config.rope_scaling) throw refusal("its architecture is not plain Llama or SmolLM3");
  const splitters = tokenizer.pre_tokenizer?.pretokenizers?.map(({ type }) => type).join();
  if (splitters !== family.splitters) throw refusal("its tokenizer is not SmolLM's");
  const template = await readFile(join(folder, templateFile), "utf8").catch(() => chat.chat_template);
  if (typeof template !== "string") throw refusal("it has no chat template");
  return { config, tokenizer, template, pre: family.pre };
}

/** Writes a checkpoint to `target` with 8-bit weights, one tensor in memory at a time. */
export async function convert(shards: string[], description: Description, target: string): Promise<void> {
  const tensors = (await Promise.all(shards.map(listTensors))).flat();
  await pipeline(async function* () {
    yield header(fields(description), tensors);
    for (const tensor of tensors) {
      const weights = await readWeights(tensor, description.config);
      yield padded(tensor.shape.length > 1 ? quantize(weights) : widen(weights));
    }
  }, createWriteStream(target));
}

function fields({ config, tokenizer, template, pre }: Description): Record<string, Field> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  for (const { id, content } of tokenizer.added_tokens) tokens[id] = content;
  const [normal, control, userDefined] = [1, 3, 4];
  const kinds = new Int32Array(tokens.length).fill(normal);
  for (const { id, special } of tokenizer.added_tokens) kinds[id] = special ? control : userDefined;
  const architecture = config.model_type;
  return {
    "general.architecture": architecture,
    "general.file_type": 7,
    "general.quantization_version": 2,
    [`${architecture}.context_length`]: config.max_position_embeddings,
    [`${architecture}.embedding_length`]: config.hidden_size,
    [`${architecture}.feed_forward_length`]: config.intermediate_size,
    [`${architecture}.block_count`]: config.num_hidden_layers,
    [`${architecture}.attention.head_count`]: config.num_attention_heads,
    [`${architecture}.attention.head_count_kv`]: config.num_key_value_heads,
    [`${architecture}.attention.layer_norm_rms_epsilon`]: { float: config.rms_norm_eps },
    [`${architecture}.rope.freq_base`]: { float: config.rope_theta },
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": pre,
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": kinds,
    "tokenizer.ggml.merges": tokenizer.model.merges.map((pair) => (Array.isArray(pair) ? pair.join(" ") : pair)),
    "tokenizer.ggml.bos_token_id": config.bos_token_id,
    "tokenizer.ggml.eos_token_id": config.eos_token_id,
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.chat_template": template,
  };
}

async function listTensors(path: string): Promise<Source[]> {
  const base = 8 + Number((await read(path, 0, 8)).readBigUInt64LE());
  const index: Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    (await read(path, 8, base)).toString(),
  );
  delete index.__metadata__;
  return Object.entries(index).map(([source, { dtype, shape, data_offsets }]) => {
    const [, layer, part = ""] = /^(?:model\.layers\.(\d+)\.)?(.*)\.weight$/.exec(source) ?? [];
    const fits = dtype === "BF16" && (shape[1] ?? 0) % blockWeights === 0;
    if (!tensorNames[part] || !fits) throw refusal(`it has the tensor ${source} (${dtype}, ${shape.join(" × ")})`);
    const name = `${layer === undefined ? "" : `blk.${layer}.`}${tensorNames[part]}.weight`;
    return { name, shape, path, start: base + data_offsets[0], end: base + data_offsets[1] };
  });
}

async function readWeights(tensor: Source, config: Config): Promise<Uint16Array> {
  const source = new Uint16Array((await read(tensor.path, tensor.start, tensor.end)).buffer);
  if (!/attn_[qk]\./.test(tensor.name)) return source;
  // Transformers rotates the two halves of a head against each other, and llama.cpp neighbouring rows.
  const weights = new Uint16Array(source.length);
  const width = config.hidden_size;
  const head = width / config.num_attention_heads;
  for (let row = 0; row * width < source.length; row++) {
    const within = row % head;
    const from = (row - within + (within >> 1) + (within % 2) * (head / 2)) * width;
    weights.set(source.subarray(from, from + width), row * width);
  }
  return weights;
}

async function read(path: string, start: number, end: number): Promise<Buffer> {
  const file = await open(path);
  try {
    if (end > (await file.stat()).size) throw refusal(`its ${basename(path)} is damaged`);
    return (await file.read(Buffer.allocUnsafeSlow(end - start), 0, end - start, start)).buffer;
  } finally {
    await file.close();
  }
}

function refusal(reason: string): LacunaError {
  return new LacunaError("unsupported", `The model cannot be converted: ${reason}.`);
}
