import { clip } from "../../../values/text.ts";
import { asText, jsonIn } from "../../attempt/outcome.ts";
import type { Outcome, Score, ScoreContext } from "../../benchmark.ts";
import { isRecord } from "../../data/records.ts";
import { lastJson } from "../../scorers/answers.ts";
import { judged } from "../../scorers/judge.ts";
import { finalNumber } from "../../scorers/numbers.ts";
import { literal } from "../../scorers/python.ts";
import type { Awaitable } from "../../types.ts";
import type { CaseOptions, OwnCase } from "./case.ts";

/**
 * What a scorer's module default-exports, for your own cases.
 * @example
 * export default (({ expected }, { text }) => text.startsWith(String(expected))) satisfies Scorer;
 */
export type Scorer = (
  item: Pick<OwnCase, "id" | "group" | "input" | "expected" | "record">,
  outcome: Outcome,
  context: ScoreContext<CaseOptions>,
) => Awaitable<Score | number | boolean>;

interface BuiltIn {
  /** Turns a cell into the expected value, or throws what is wrong with it. */
  read?(cell: unknown, options: CaseOptions): unknown;
  score: Scorer;
}

const show = (value: unknown): string => clip(JSON.stringify(value) ?? "nothing", 500);
const mismatch = (expected: unknown, found: unknown): string => `Expected ${show(expected)}, found ${show(found)}.`;
const verdict = (problem: string | undefined): Score => ({ score: Number(!problem), explanation: problem });

function tidy(text: string, { ignoreCase }: CaseOptions): string {
  const same = text.normalize().replace(/\r\n?/g, "\n").trim();
  // Spreadsheets save true as TRUE.
  return ignoreCase || /^(true|false)$/i.test(same) ? same.toLowerCase() : same;
}

/** Beyond the tolerance, this allows only for the rounding of a few sums, as in 0.1 + 0.2. */
const near = (a: number, b: number, { tolerance }: CaseOptions): boolean =>
  Math.abs(a - b) <= tolerance + (Number.isInteger(a) && Number.isInteger(b) ? 0 : Math.abs(a) * 1e-14);

/** Where `found` first differs. Unless `whole`, its objects may have further members. */
function difference(
  expected: unknown,
  found: unknown,
  options: CaseOptions,
  whole: boolean,
  path = "",
): string | undefined {
  const lists = Array.isArray(expected) && Array.isArray(found) && expected.length === found.length;
  if (lists || (isRecord(expected) && isRecord(found))) {
    const [a, b] = [expected, found] as [Record<string, unknown>, Record<string, unknown>];
    for (const name of Object.keys(whole ? { ...a, ...b } : a)) {
      const problem = difference(a[name], b[name], options, whole, lists ? `${path}[${name}]` : `${path}.${name}`);
      if (problem) return problem;
    }
    return undefined;
  }
  if (typeof expected === "number" && typeof found === "number" && near(expected, found, options)) return undefined;
  if (typeof expected === "string" && typeof found === "string" && tidy(expected, options) === tidy(found, options))
    return undefined;
  return expected === found ? undefined : `${path && `At ${path.replace(/^\./, "")}: `}${mismatch(expected, found)}`;
}

const jsonOf = ({ answer }: Outcome): unknown =>
  typeof answer === "string" ? (lastJson(answer, (value) => value) ?? jsonIn(answer)) : answer;

function readNumber(cell: unknown, { decimal }: CaseOptions): number {
  if (typeof cell === "number") return cell;
  const text = asText(cell)
    .normalize("NFKC")
    .replace(/[\s$€£%'’]/g, "")
    .replace("−", "-")
    .replace(/^\((.*)\)$/, "-$1");
  if (decimal === "auto" && /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Error(
      `expects "${text}", which can be read two ways. Pass -B decimal=. or -B decimal=, for the decimal mark`,
    );
  }
  const comma = decimal === "auto" ? /^[^,]*,[^,.]*$|\.\d{3}\./.test(text) : decimal === ",";
  const usual = comma ? text.replace(/[.,]/g, (mark) => (mark === "," ? "." : ",")) : text;
  if (/^[-+]?(?=\.?\d)(\d{1,3}(,\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?$/i.test(usual))
    return Number(usual.replaceAll(",", ""));
  throw new Error(`expects ${show(cell)}, which is no number. Correct it, or use another scorer`);
}

export const builtInScorers: Record<string, BuiltIn> = {
  exact: {
    score({ expected }, outcome, { options }) {
      const { answer, text } = outcome;
      if (typeof expected !== "object" && tidy(asText(expected), options) === tidy(text, options)) return 1;
      if (typeof expected === "string" && typeof answer === "string") return verdict(mismatch(expected, text));
      return verdict(
        difference(typeof expected === "string" ? jsonIn(expected) : expected, jsonOf(outcome), options, true),
      );
    },
  },

  contains: {
    score({ expected }, { text }, { options }) {
      const part = tidy(asText(expected), options);
      // In scripts that put spaces between words, a part of a word or number does not count.
      const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";
      const before = new RegExp(`^${letter}`, "u").test(part)
        ? `(?<!${letter}${/^\d/.test(part) ? "|\\d[.,]|(?<!\\w)[-−]" : ""})`
        : "";
      const after = new RegExp(`${letter}$`, "u").test(part)
        ? `(?!${letter}${/\d$/.test(part) ? "|[.,]\\d" : ""})`
        : "";
      const found = new RegExp(before + literal(part) + after, "u").test(tidy(text, options));
      return verdict(found ? undefined : `Expected the answer to contain ${show(expected)}.`);
    },
  },

  numeric: {
    read: readNumber,
    score({ expected }, { answer, text }, { options }) {
      return verdict(difference(expected, typeof answer === "number" ? answer : finalNumber(text), options, true));
    },
  },

  structural: {
    read(cell) {
      const value = typeof cell === "string" ? jsonIn(cell) : cell;
      if (value === cell && typeof cell === "string" && /^\s*[[{]/.test(cell))
        throw new Error("expects JSON that is not valid");
      return value;
    },
    score: ({ expected }, outcome, { options }) => verdict(difference(expected, jsonOf(outcome), options, false)),
  },

  judge: {
    score: ({ input, expected }, { text }, { judge }) =>
      judged(judge, { question: asText(input), gold: asText(expected) }, text),
  },
};
