import { expect, test } from "vitest";
import { skillFields } from "./front-matter.ts";

test.each([
  ["description: Use when: asked, as in #12", "Use when: asked, as in #12"],
  ["description:\n  Ask first: then\n  write.", "Ask first: then write."],
  ["description: One\n  two\nargument-hint: [file] [level]", "One two"],
  ['argument-hint: [file] [level]\ndescription: "Say \\"hi\\""', 'Say "hi"'],
  ["description: |\n  One\n  two", "One two"],
  ["description:\nlicense: MIT", ""],
])("a skill's header may hold %j", async (lines, description) => {
  expect(await skillFields(`name: a # short\n${lines}`)).toEqual({ name: "a", description });
});
