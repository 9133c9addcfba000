import { expect, test } from "vitest";
import { preview, previewAll } from "../values/preview.ts";
import { isSameRequest } from "./matching.ts";

const rows = (first) => Array.from({ length: 40 }, (_, id) => ({ id: id + first }));
const said = (text) => [`user: Task: go\n\nVariables:\nit = ${text}\n\n<state name="this.n">1</state>`];

test.each([
  [rows(0), rows(1)],
  [`a${"b".repeat(3000)}c`, `a${"b".repeat(3000)}d`],
  [{ a: { b: { c: { d: { e: { f: 1 } } } } } }, { z: 1 }],
])("a preview in a recording of format 1 matches its whole value, and no other: %#", (value, other) => {
  const [whole, changed] = previewAll([value, other], 10_000);
  expect(preview(value)).not.toBe(whole);
  expect(isSameRequest(said(preview(value)), said(whole), 1)).toBe(true);
  expect(isSameRequest(said(preview(value)), said(changed), 1)).toBe(false);
  expect(isSameRequest(said(preview(value)), said(whole), 2)).toBe(false);
});

test("Lacuna's advice may change, and the developer's words may not", () => {
  expect(isSameRequest(["tool: 3"], ["tool: 3\nNote: the task goes on."], 2)).toBe(true);
  expect(isSameRequest(["user: Task: go\nNote: be brief."], ["user: Task: go\nNote: be thorough."], 2)).toBe(false);
});
