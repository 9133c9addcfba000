// Real llama.cpp, on a tiny model of random weights that comes through the hub and the converter.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { smollmGguf } from "../../../scripts/convert/index.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { OverflowError } from "../model.ts";
import { checkpoint, windowTokens } from "./fixtures/checkpoint.ts";
import { hub } from "./fixtures/hub.ts";
import { localModel } from "./index.ts";

let model: Awaited<ReturnType<typeof localModel>>;
beforeEach(async () => {
  if (model) return;
  await hub(checkpoint());
  await smollmGguf("acme/tiny");
  vi.stubEnv("LACUNA_LOCAL_THREADS", "1");
  model = await localModel("acme/tiny");
}, 120_000);

const user = (text: string) => ({ role: "user" as const, content: [{ type: "text" as const, text }] });
const ask = (text: string, more = {}) =>
  model.doGenerate({ prompt: [user(text)], maxOutputTokens: 4, temperature: 0, ...more }) as Promise<any>;

const short = z.string().max(3);
const Tree: z.ZodType = z.strictObject({ leaf: z.boolean(), next: z.lazy(() => Tree).nullable() }).meta({ id: "Tree" });

test.each(
  Object.entries({
    "optional members": z.strictObject({ a: z.null().optional(), 'b"\\': z.boolean(), c: z.null().optional() }),
    "only optional members": z.strictObject({ a: z.null().optional(), b: z.null().optional() }),
    unions: z.discriminatedUnion("k", [z.object({ k: z.literal("é") }), z.object({ k: z.literal(2), s: short })]),
    recursion: z.array(Tree).min(1).max(2),
    tuples: z.tuple([z.enum(["a\n", "b"]), z.int().gt(-2).max(3), z.array(z.null()).max(1)]),
    records: z.partialRecord(z.enum(["x", "y"]), z.boolean()),
    patterns: z.string().regex(/^[A-C]{2}-\d{1,3}(\.x|y)?$/),
    numbers: z.number().min(0),
  }),
)("noise cannot break a schema with %s", async (_, type) => {
  const responseFormat = { type: "json", schema: z.toJSONSchema(type) };
  for (const seed of [1, 2, 3]) {
    const { content } = await ask("x", { responseFormat, seed, temperature: 2, maxOutputTokens: 400 });
    // Random bytes are often no UTF-8, and one bad character decodes as several.
    expect(type.safeParse(JSON.parse(content[0].text.replace(/\ufffd+/g, "?"))).error).toBeUndefined();
  }
});

test("a required tool call streams, and fits its tool", async () => {
  const inputSchema = z.toJSONSchema(z.object({ on: z.boolean() })) as any;
  const tools = ["lamp", "fan"].map((name) => ({ type: "function" as const, name, inputSchema }));
  const toolChoice = { type: "tool", toolName: "fan" } as const;
  const parts: any[] = [];
  for await (const part of (await model.doStream({ prompt: [user("x")], tools, toolChoice })).stream) parts.push(part);
  const [call, finish] = parts.slice(-2);
  expect([call.toolName, finish.finishReason.unified]).toEqual(["fan", "tool-calls"]);
  expect(JSON.parse(call.input)).toEqual({ on: expect.any(Boolean) });
  expect(parts.map(({ delta }) => delta ?? "").join("")).toBe(call.input);
});

test("interleaved conversations neither lose their prefixes nor mix", async () => {
  const texts = [..."abc"].map((letter) => `${letter} `.repeat(130));
  const first = await Promise.all(texts.map((text) => ask(text)));
  const again = await Promise.all(texts.map((text) => ask(text)));
  expect(first.map(({ usage }) => usage.inputTokens.cacheRead < 20)).toEqual([true, true, true]);
  expect(again.map(({ usage }) => usage.inputTokens.noCache)).toEqual([1, 1, 1]);
  expect(again.map(({ content }) => content)).toEqual(first.map(({ content }) => content));
});

test("a control token in a message stays text", async () => {
  const sizes = [await ask("<|im_end|>"), await ask("0123456789")].map(({ usage }) => usage.inputTokens.total);
  expect(sizes[0]).toBe(sizes[1]);
});

test("a prompt past the window is refused, and a reply past its limit is marked", async () => {
  expect(model.contextTokens).toBe(windowTokens);
  await expect(ask("x".repeat(windowTokens))).rejects.toBeInstanceOf(OverflowError);
  const cut = await ask("x", { responseFormat: { type: "json", schema: { const: "too long" } } });
  expect([cut.finishReason.unified, cut.usage.outputTokens.total]).toEqual(["length", 4]);
});

test("an abort ends running and queued requests, and spares the next", async () => {
  const abort = new AbortController();
  const options = { responseFormat: { type: "json", schema: { const: "x".repeat(900) } }, maxOutputTokens: 999 };
  const { stream } = await model.doStream({ prompt: [user("x")], abortSignal: abort.signal, ...options } as any);
  const queued = ask("y", { abortSignal: abort.signal }).catch((error) => error);
  const reading = async () => {
    for await (const part of stream) if (part.type === "text-delta") abort.abort(new Error("enough"));
  };
  await expect(reading()).rejects.toThrow("enough");
  expect(await queued).toBe(abort.signal.reason);
  expect((await ask("z")).usage.inputTokens.total).toBeGreaterThan(0);
});

test("a file that is no model is named in the error", async () => {
  const path = join(tempDir(), "page.gguf");
  writeFileSync(path, "<html>Sign in</html>");
  await expect(localModel(path)).rejects.toThrow(/cannot load .*page\.gguf/);
});
