// Cases as promptfoo has them: variables for a prompt's template, and assertions.
import { parsed } from "../../../trace/loose.ts";
import { asText } from "../../attempt/outcome.ts";
import { isRecord } from "../../data/records.ts";
import { type Assertion, assertionOf, assertionTypes } from "./assertions.ts";
import type { CaseOptions } from "./case.ts";

type Members = Record<string, unknown>;

const membersOf = (value: unknown): Members => (isRecord(value) ? value : {});
const isExpected = (name: string): boolean => /^__expected/i.test(name.trim());
const notRead = (what: string): Error =>
  new Error(`has ${what}, which is not read. Put it in the case itself, or in a scorer of your own`);

/** Fills in each {{name}}. Filters and tags are refused, since the text would differ from promptfoo's. */
export function filled(template: string, variables: Members): string {
  if (/\{%|\{\{(?!\s*[\p{L}\p{N}_ -]+\}\})/u.test(template)) throw notRead(`a template with more than {{name}} in it`);
  return template.replace(/\{\{(.*?)\}\}/g, (_, given: string) => {
    const name = given.trim();
    if (Object.hasOwn(variables, name)) return asText(variables[name]);
    throw new Error(`has no "${name}" for {{${name}}}. It has: ${Object.keys(variables).join(", ")}`);
  });
}

/** The tests of a configuration, each with the prompt and the defaults. Any other record is itself. */
export function testsIn(record: Members): Members[] {
  const { tests, prompts, providers, defaultTest, scenarios } = record;
  if (!(tests ?? scenarios) || !(prompts ?? providers ?? defaultTest)) return [record];
  const refuse = (problem: string): never => {
    throw new Error(`it is a promptfoo configuration ${problem}`);
  };
  if (scenarios || typeof defaultTest === "string") refuse("with scenarios or defaults in a file, which are not read");
  if (!Array.isArray(tests) || !tests.every(isRecord))
    refuse("whose tests are in other files. Give such a file, with -B prompt=TEMPLATE");
  const defaults = membersOf(defaultTest);
  return (tests as Members[]).map((test) => ({
    ...{ ...defaults, ...test, prompts },
    vars: typeof test.vars === "string" ? test.vars : { ...membersOf(defaults.vars), ...membersOf(test.vars) },
    assert: [defaults.assert ?? [], test.assert ?? []].flat(),
    options: { ...membersOf(defaults.options), ...membersOf(test.options) },
  }));
}

export const isPromptfoo = (record: Members, hasInput: boolean): boolean =>
  Array.isArray(record.assert) || (isRecord(record.vars) && !hasInput) || Object.keys(record).some(isExpected);

/** Types of one word. Those with a hyphen are told from text by that. */
const otherTypes =
  /^(javascript|fn|eval|python|ruby|file|similar|levenshtein|bleu|gleu|meteor|cost|latency|perplexity|classifier|factuality|moderation|webhook|guardrails|pi)$/;
const hyphenated =
  /^(is|contains|model|context|answer|rouge|perplexity|g|select|max|trace|finish|word|tool|search|conversation|similar|trajectory|llm|assert|skill)-/;

/** A cell is `type: value`, or the text to equal. */
function cellAssertion(cell: string): { type: string; value: unknown } {
  const [, not = "", name = "", value] = /^(not-)?([a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::(.*))?$/s.exec(cell.trim()) ?? [];
  const type = name === "grade" && value ? "llm-rubric" : name;
  const isType =
    assertionTypes.includes(type) || hyphenated.test(type) || (otherTypes.test(type) && value !== undefined);
  return isType ? { type: not + type, value: value?.trim() } : { type: "equals", value: cell };
}

/** A row of a spreadsheet, in the form of a test. */
function testOf(row: Members): Members {
  const cells = Object.entries(row).filter(([name]) => name !== "");
  const stray = cells.find(([name, cell]) => /^__(threshold|config|provider)/i.test(name) && cell !== "");
  if (stray) throw notRead(`the column ${stray[0]}`);
  return {
    vars: Object.fromEntries(cells.filter(([name]) => !name.startsWith("__"))),
    assert: cells.flatMap(([name, cell]) =>
      isExpected(name) && asText(cell).trim() ? cellAssertion(asText(cell)) : [],
    ),
    options: { prefix: row.__prefix, suffix: row.__suffix },
  };
}

function inputOf({ prompts }: Members, vars: Members, { prompt, input }: CaseOptions): unknown {
  if (input && !prompt && !Object.hasOwn(vars, input))
    throw new Error(`has no variable "${input}". It has: ${Object.keys(vars).join(", ")}`);
  if (input && !prompt) return vars[input];
  const [template, ...more] = prompt ? [prompt] : [prompts ?? []].flat();
  if (template === undefined) {
    const names = Object.keys(vars).filter((name) => !/^(id|group|category)$/i.test(name));
    if (names.length === 1) return vars[names[0] as string];
    throw new Error(
      `has the variables ${names.join(", ") || "(none)"}, and no prompt. Pass one, as in -B prompt="Translate {{${names[0] ?? "text"}}}"`,
    );
  }
  if (more.length > 0 || typeof template !== "string" || /^(file:\/\/|exec:)|^\S+\.\w{2,5}(:\w+)?$/.test(template)) {
    throw new Error("has several prompts, or one in a file. Pass the one to use, with -B prompt=TEMPLATE");
  }
  const messages = parsed(template);
  // Filled in as text, a quote in a variable would break the JSON.
  return Array.isArray(messages) ? filledDeep(messages, vars) : filled(template, vars);
}

function filledDeep(value: unknown, vars: Members): unknown {
  if (value === undefined) return value;
  return JSON.parse(JSON.stringify(value), (_, inner) => (typeof inner === "string" ? filled(inner, vars) : inner));
}

/** `assertions` is left unread for a scorer of the user's own, which gets the record. */
export function readTest(
  record: Members,
  options: CaseOptions,
): { input: unknown; vars: Members; assertions(): Assertion[] } {
  const test = Object.keys(record).some(isExpected) ? testOf(record) : record;
  if (typeof test.vars === "string") throw notRead("variables in a file");
  const vars = membersOf(
    test.vars ?? Object.fromEntries(Object.entries(test).filter(([name]) => /^(input|prompt|question)$/.test(name))),
  );
  for (const [name, value] of Object.entries(vars)) {
    if (typeof value === "string" && /^file:\/\/|^package:/.test(value))
      throw notRead(`the variable ${name} in a file`);
    if (Array.isArray(value) && !value.some(isRecord)) throw notRead(`a list for the variable ${name}`);
  }
  const { prefix, suffix, ...others } = membersOf(test.options);
  const stray = [
    ...Object.keys(others).filter((name) => name !== "provider"),
    ...["threshold", "providerOutput", "assertScoringFunction"].filter((name) => name in test),
  ];
  if (stray[0]) throw notRead(stray[0]);
  const input = inputOf(test, vars, options);

  const assertions = (): Assertion[] =>
    [test.assert ?? []].flat().map((one) => {
      const { type, value, metric: _, provider: __, weight, ...rest } = membersOf(one);
      const [other] = Object.keys(rest);
      if (typeof value === "string" && value.startsWith("file://")) throw notRead("an assertion in a file");
      const assertion = assertionOf(
        String(type),
        assertionTypes.includes(String(type).replace(/^not-/, "")) ? filledDeep(value, vars) : value,
      );
      if (other || weight === 0) throw notRead(`an assertion with ${other ?? "a weight of 0"}`);
      return assertion;
    });
  return { input: prefix || suffix ? `${prefix ?? ""}${asText(input)}${suffix ?? ""}` : input, vars, assertions };
}
