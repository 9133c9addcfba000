// The assertions of promptfoo that need no code of their own, each with the meaning that it has there.

import { isDeepStrictEqual } from "node:util";
import { parsed } from "../../../trace/loose.ts";
import type { Ask, Score } from "../../benchmark.ts";
import { lastJson } from "../../scorers/answers.ts";
import { verdictOf } from "../../scorers/judge.ts";

export interface Assertion {
  type: string;
  negated: boolean;
  value: unknown;
}

type Test = (text: string, value: unknown) => boolean;

const items = (value: unknown): unknown[] =>
  Array.isArray(value)
    ? value
    : String(value)
        .split(",")
        .map((one) => one.trim());
const contains: Test = (text, value) => text.includes(String(value));
const icontains: Test = (text, value) => text.toLowerCase().includes(String(value).toLowerCase());

const tests: Record<string, Test> = {
  equals: (text, value) =>
    typeof value === "object" ? isDeepStrictEqual(parsed(text), value) : text.trim() === String(value).trim(),
  contains,
  icontains,
  "contains-any": (text, value) => items(value).some((one) => contains(text, one)),
  "contains-all": (text, value) => items(value).every((one) => contains(text, one)),
  "icontains-any": (text, value) => items(value).some((one) => icontains(text, one)),
  "icontains-all": (text, value) => items(value).every((one) => icontains(text, one)),
  "starts-with": (text, value) => text.trimStart().startsWith(String(value)),
  regex: (text, value) => new RegExp(String(value)).test(text),
  "is-json": (text) => parsed(text) !== undefined,
  "contains-json": (text) => lastJson(text, (value) => (typeof value === "object" ? value : undefined)) !== undefined,
};

export const rubric = "llm-rubric";
export const assertionTypes = [...Object.keys(tests), rubric];

/** Throws unless the assertion can be checked as promptfoo would check it. */
export function assertionOf(given: string, value: unknown): Assertion {
  const type = given.replace(/^not-/, "");
  const refuse = (problem: string): never => {
    throw new Error(`has the assertion ${given}, ${problem}`);
  };
  if (!assertionTypes.includes(type))
    refuse(`which is not read. Use a scorer of your own, or one of: ${assertionTypes.join(", ")}`);
  const isEmpty = [value ?? ""].flat().every((one) => one === "");
  if (type.endsWith("-json") && !isEmpty) refuse("with a schema, which is not read. Use a scorer of your own");
  if (
    !type.endsWith("-json") &&
    type !== "equals" &&
    (isEmpty || (/-a(ny|ll)$/.test(type) && items(value).includes("")))
  )
    refuse("with an empty value");
  if (type === "equals" && value === undefined) refuse("with no value");
  if (typeof value === "object" && value !== null && !/^equals$|-a(ny|ll)$/.test(type))
    refuse("whose value must be text");
  try {
    tests[type]?.("", value);
  } catch {
    refuse(`whose pattern ${value} is not valid`);
  }
  return { type, value, negated: type !== given };
}

async function meets(judge: Ask, question: string, gold: string, text: string): Promise<boolean> {
  const { verdict } = await verdictOf(judge, { question, gold }, text, {
    pass: "the reference is a requirement, and the reply meets it.",
    fail: "the reply does not meet it.",
  });
  return verdict === "pass";
}

/** A pass if all hold. The judge is asked last, and only if it can still matter. */
export async function checkAssertions(
  all: readonly Assertion[],
  question: string,
  text: string,
  judge: Ask,
): Promise<Score> {
  for (const { type, value, negated } of all.toSorted(
    (a, b) => Number(a.type === rubric) - Number(b.type === rubric),
  )) {
    const holds = tests[type]?.(text, value) ?? (await meets(judge, question, String(value), text));
    if (holds === negated)
      return {
        score: 0,
        explanation: `It fails ${negated ? "not-" : ""}${type} ${JSON.stringify(value) ?? ""}`.trim(),
      };
  }
  return { score: 1 };
}
