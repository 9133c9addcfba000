import fc from "fast-check";
import { expect, test } from "vitest";
import { untilStop } from "./engine.ts";
import { formOf, writeCall } from "./forms.ts";
import { historyOf } from "./history.ts";

const tool = (name: string, key: string) => ({
  type: "function" as const,
  name,
  inputSchema: { type: "object" as const, properties: { [key]: { type: "string" as const } } },
});
const run = { prompt: [], tools: [tool("run", "code")] };
const several = { prompt: [], tools: [tool("run", "code"), tool("run2", "city")] };

test("a streamed call is never taken back, and reads as what was written", () => {
  const text = fc.string({ unit: fc.constantFrom(...'`\n"\\}{ é😀'), maxLength: 30 }).map((rest) => `x${rest}`);
  const cases = fc.constantFrom([run, "run", "code"] as const, [several, "run2", "city"] as const);
  const property = fc.property(cases, text, ([options, name, key], value) => {
    fc.pre(!value.includes("\n```"));
    const form = formOf(options);
    let [reply, seen] = ["", ""];
    for (const character of writeCall(options, name, { [key]: value })) {
      reply += character;
      const { text, stopped } = untilStop(reply, form.stop ? [form.stop] : []);
      const content = form.read(text, stopped).call?.input ?? "";
      expect(content.slice(0, seen.length)).toBe(seen);
      seen = content;
    }
    expect(JSON.parse(seen)).toEqual({ [key]: value });
  });
  fc.assert(property, { seed: 1 });
});

test("a model held to a code block can still reply without a call", () => {
  const form = formOf(run);
  const { text, stopped } = untilStop(`${form.opening}\`\`\``, [form.stop!]);
  expect([stopped, form.read(text, true)]).toEqual([true, { text: "" }]);
  expect(form.read(`${form.opening}// Waiting.`, true)).toEqual({ text: "// Waiting." });
  expect(form.read(`${form.opening}// Go.\ngo()`, true).call?.tool).toBe("run");
});

test("a cell that was cut off does not look complete", () => {
  expect(() => JSON.parse(formOf(run).read("```js\nremove(a", false).call.input)).toThrow();
});

test("an image is refused, not dropped", () => {
  const options = { prompt: [{ role: "user", content: [{ type: "file", mediaType: "image/png", data: "" }] }] } as any;
  expect(() => historyOf(options, formOf(options))).toThrow(expect.objectContaining({ code: "unsupported" }));
});

test.each([
  ["Here it is:\n```js\nfunction f() {\n  console.log(this.x);\n}\n```\nEnjoy.", undefined],
  ["I will look.\n```js\nawait this.find(1)\n```\nIt gave 3.", "await this.find(1)"],
  ["```ts\nconst n = 6;\nn * 7\n```", "const n = 6;\nn * 7"],
  ["```js\nconst twice = (n) => n * 2;\n```", undefined],
  ["```ts\nconsole.log(6 * 7)\n```", "console.log(6 * 7)"],
])("where text can be the result, only code that is meant to run is a cell: %j", (reply, code) => {
  const form = formOf({ ...run, providerOptions: { lacuna: { takesText: true } } });
  let [sofar, streamed] = ["", ""];
  for (const character of reply) {
    sofar += character;
    if (form.isComplete(sofar)) break;
    const { text } = form.read(sofar, false);
    expect(text.startsWith(streamed)).toBe(true);
    streamed = text;
  }
  const { text, call } = form.read(sofar, true);
  expect(text.startsWith(streamed)).toBe(true);
  expect(text).toBe(code ? reply.slice(0, reply.indexOf("```")) : reply);
  expect(call && JSON.parse(call.input).code).toBe(code);
});

test("a block of code in the model's reasoning is a draft, and no cell", () => {
  const form = formOf({ ...run, providerOptions: { lacuna: { takesText: true } } });
  const thought = "<think>\n```js\nfinish(1)\n```\n";
  expect(form.isComplete(thought)).toBe(false);
  expect(form.read(`${thought}</think>\n\`\`\`js\nfinish(2)\n\`\`\``, true).call.input).toBe('{"code":"finish(2)"}');
});
