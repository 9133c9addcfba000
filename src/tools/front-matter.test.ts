import { expect, test } from "vitest";
import { skillFields, splitFrontMatter } from "./front-matter.ts";

test.each([
  ["description: Use when: asked, as in #12", "Use when: asked, as in #12"],
  ["description:\n  Ask first: then\n  write.", "Ask first: then write."],
  ["description: One\n  two\nargument-hint: [file] [level]", "One two"],
  ['argument-hint: [file] [level]\ndescription: "Say \\"hi\\""', 'Say "hi"'],
  ["description: |\n  One\n  two", "One two"],
  ["description:\nlicense: MIT", ""],
  ['description: "Quoted" and then more', '"Quoted" and then more'],
  ['description: "Say "hi" twice"', 'Say "hi" twice'],
  ["description: 'It''s so' # why", "It's so"],
  ["description: 'It's so'", "It's so"],
  ['description: "Match \\d+"', "Match \\d+"],
  ["Description : >-\n\tOne\n\ttwo\n# A remark\nmetadata:\n  name: other\n  description: other", "One two"],
  ["description: One\ntwo, see\nhttps://example.com", "One two, see https://example.com"],
  ["description: Old\ndescription: [New] `one`", "[New] `one`"],
])("a skill's header may hold %j", async (lines, description) => {
  expect(await skillFields(`name: a # short\n${lines}`)).toEqual({ name: "a", description });
});

test.each([
  "---\nname: a\ndescription: b\n...\nBody",
  "<!-- Licence -->\n---\nname: a\ndescription: b\n---\nBody",
  "---\n  name: a\n  description: b\n---\nBody",
  '---\n{"name": "a", "description": "b"}\n---\nBody',
])("a skill may begin %j", async (text) => {
  const { header, body } = splitFrontMatter(text);
  expect([await skillFields(header!), body]).toEqual([{ name: "a", description: "b" }, "Body"]);
});

test("an empty header ends at its own line", () => {
  expect(splitFrontMatter("---\n---\nOne\n---\nTwo")).toEqual({ header: "", body: "One\n---\nTwo" });
});
