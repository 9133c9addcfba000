import { Graph } from "./onnx.ts";

interface Config {
  hidden_size: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  layer_norm_eps: number;
}

type Index = Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }>;

/**
 * BertForSequenceClassification as an ONNX model, from its makers' own safetensors file, which mirrors of the hub
 * carry more often than an export. It takes one sequence without padding, so it needs no attention mask.
 */
export function bertClassifier(config: Config, checkpoint: Buffer): Uint8Array {
  const base = 8 + Number(checkpoint.readBigUInt64LE(0));
  const index: Index = JSON.parse(checkpoint.toString("utf8", 8, base));
  const graph = new Graph();
  const op = graph.op.bind(graph);
  const headSize = config.hidden_size / config.num_attention_heads;

  const weight = (name: string): string => {
    const found = index[name];
    if (found?.dtype !== "F32") throw new Error(`The reranker's checkpoint has no 32-bit tensor ${name}.`);
    return graph.constant("float", found.shape, checkpoint.subarray(...found.data_offsets.map((at) => base + at)));
  };
  const dense = (x: string, name: string): string =>
    op("Add", [op("MatMul", [x, op("Transpose", [weight(`${name}.weight`)])]), weight(`${name}.bias`)]);
  const addAndNorm = (x: string, y: string, name: string): string => {
    const inputs = [op("Add", [x, y]), weight(`${name}.LayerNorm.weight`), weight(`${name}.LayerNorm.bias`)];
    return op("LayerNormalization", inputs, { epsilon: config.layer_norm_eps });
  };
  const attend = (x: string, name: string): string => {
    const heads = (part: string, perm: number[]): string =>
      op("Transpose", [op("Reshape", [dense(x, `${name}.${part}`), graph.ints(0, 0, -1, headSize)])], { perm });
    const products = op("MatMul", [heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1])]);
    const attention = op("Softmax", [op("Mul", [products, graph.scalar(headSize ** -0.5)])]);
    const mixed = op("Transpose", [op("MatMul", [attention, heads("value", [0, 2, 1, 3])])], { perm: [0, 2, 1, 3] });
    return op("Reshape", [mixed, graph.ints(0, 0, -1)]);
  };

  const table = (name: string): string => weight(`bert.embeddings.${name}_embeddings.weight`);
  const ids = graph.input("input_ids");
  const words = op("Gather", [table("word"), ids]);
  const segments = op("Gather", [table("token_type"), graph.input("token_type_ids")]);
  const positions = op("Slice", [table("position"), graph.ints(0), op("Shape", [ids], { start: 1 })]);
  let x = addAndNorm(op("Add", [words, segments]), positions, "bert.embeddings");
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const name = `bert.encoder.layer.${layer}`;
    const attended = dense(attend(x, `${name}.attention.self`), `${name}.attention.output.dense`);
    x = addAndNorm(attended, x, `${name}.attention.output`);
    const widened = op("Gelu", [dense(x, `${name}.intermediate.dense`)]);
    x = addAndNorm(dense(widened, `${name}.output.dense`), x, `${name}.output`);
  }
  const first = op("Gather", [x, graph.ints(0)], { axis: 1 });
  return graph.finish(dense(op("Tanh", [dense(first, "bert.pooler.dense")]), "classifier"));
}
