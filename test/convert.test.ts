import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { smollmGguf } from "../scripts/convert/index.ts";
import { checkpoint } from "../src/models/local/fixtures/checkpoint.ts";
import { hub } from "../src/models/local/fixtures/hub.ts";

test("weights that cannot be converted are not fetched first", async () => {
  const { downloads } = await hub(checkpoint({ model_type: "gemma3" }));
  await expect(smollmGguf("acme/tiny")).rejects.toThrow(/not plain Llama/);
  expect(downloads().filter(({ url }) => url?.includes("safetensors"))).toEqual([]);
});

test("a checkpoint in shards, with its template in a file, converts to the same model", async () => {
  const { "model.safetensors": weights, ...rest } = checkpoint();
  await hub({ ...rest, "model.safetensors": weights! });
  const whole = readFileSync(await smollmGguf("acme/tiny"));

  const base = 8 + Number(weights!.readBigUInt64LE());
  const tensors = Object.entries(JSON.parse(weights!.toString("utf8", 8, base)));
  const shard = (from: number, to?: number) => {
    const index = JSON.stringify(Object.fromEntries(tensors.slice(from, to))).padEnd(base - 8);
    return Buffer.concat([weights!.subarray(0, 8), Buffer.from(index), weights!.subarray(base)]);
  };
  await hub({
    ...rest,
    "model-00002-of-00002.safetensors": shard(4),
    "model-00001-of-00002.safetensors": shard(0, 4),
    "chat_template.jinja": Buffer.from(JSON.parse(String(rest["tokenizer_config.json"])).chat_template),
    "tokenizer_config.json": Buffer.from("{}"),
  });
  expect(readFileSync(await smollmGguf("acme/tiny")).equals(whole)).toBe(true);
});
