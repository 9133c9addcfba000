import fc from "fast-check";
import { expect, test } from "vitest";
import { codeReader, readAnswer } from "./reply.ts";

const ascii = (json: string) =>
  json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

test("streamed cells read as they were written, wherever the pieces end", () => {
  const cell = fc.string({ unit: fc.oneof(fc.constantFrom('"', "\\", "\n", "😀", '"code":"'), fc.string()) });
  const property = fc.property(fc.array(cell), fc.integer({ min: 1, max: 9 }), (cells, size) => {
    const json = cells.map((code) => ascii(JSON.stringify({ code }))).join("");
    const pieces = (json.match(new RegExp(`.{1,${size}}`, "g")) ?? []).map(codeReader());
    expect(pieces.join("")).toBe(cells.join("\n"));
    expect(pieces.every((piece) => piece.isWellFormed())).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

const answerIn = async (text: string) => (await readAnswer([{ type: "text", text }]))[0];

test.each([
  ["{value: ['it\\'s', None, True,]}", ["it's", null, true]],
  ['{"value": "two\nlines, \\u00e9 and a \\\\",}', "two\nlines, é and a \\"],
  ['{"value": "He said "hi" to me"}', 'He said "hi" to me'],
  ['It is {"value": 2}. So: {"value": 2}', 2],
])("the punctuation of %j is repaired", async (text, value) => {
  expect(await answerIn(text)).toEqual(value);
});

test.each([
  '{"value": [1, 2, ...]}',
  '{"value": [1, 2 // and so on\n]}',
  '{"value": }',
  '{"value": sum(3)}',
  '{"value": "C:\\Users\\me"}',
  'At first I had {"value": 1}, but it is {"value": 2}.',
  '{"value": 1}\n{"value": 2',
])("no value is made of %j", async (text) => {
  expect(await answerIn(text)).toBeUndefined();
});
