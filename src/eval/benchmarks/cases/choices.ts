// Multiple choice, as Inspect has it: options in `choices`, and a target that is a letter.
import { parsed } from "../../../trace/loose.ts";
import { finalAnswer } from "../../scorers/answers.ts";

const letterOf = (index: number): string => String.fromCharCode(65 + index);
const isScalar = (value: unknown): boolean => /^(string|number|boolean)$/.test(typeof value);
const plain = (text: string): string => text.normalize().trim().replace(/\.$/, "").toLowerCase();

/** Text that is no JSON is split at commas or, if it has none, at spaces. */
export function readChoices(cell: unknown): string[] {
  const isText = typeof cell === "string";
  const list = isText
    ? /^\s*\[/.test(cell)
      ? parsed(cell)
      : cell.trim().split(cell.includes(",") ? "," : /\s+/)
    : cell;
  if (!Array.isArray(list) || !list.every(isScalar)) throw new Error("has choices that are not a JSON list of texts");
  const choices = list.map((choice) => String(choice).trim());
  while (choices.at(-1) === "") choices.pop();
  if (choices.includes("") || choices.length < 2 || choices.length > 26)
    throw new Error("must have from 2 to 26 choices, and no empty one");
  return choices;
}

/** The letters in a text that is nothing but letters of these choices, as in "B" or "A, C". */
function lettersIn(text: string, choices: readonly string[]): string[] | undefined {
  const letters = text.split(/\s*(?:,? and |[,;&\s])\s*/).map((one) => one.replace(/^[([]|[)\].]$/g, "").toUpperCase());
  const known = choices.map((_, index) => letterOf(index));
  return letters.every((letter) => known.includes(letter)) ? [...new Set(letters)].sort() : undefined;
}

function byText(text: string, choices: readonly string[]): string[] | undefined {
  const fitting = choices.flatMap((choice, index) => (plain(choice) === plain(text) ? letterOf(index) : []));
  return fitting.length === 1 ? fitting : undefined;
}

/** A capital letter names a choice before it is the text of one. */
const named = (text: string, choices: readonly string[]): string[] | undefined =>
  (/[a-z]/.test(text) ? byText(text, choices) : undefined) ?? lettersIn(text, choices) ?? byText(text, choices);

/** The letters of the right choices. */
export function rightLetters(target: unknown, choices: readonly string[]): string[] {
  const letters = [target].flat().flatMap((one) => {
    const text = String(one).trim();
    const [found, index] = [named(text, choices), /^\d+$/.test(text) ? Number(text) : Infinity];
    if (index <= choices.length && (typeof one === "number" || !found)) {
      throw new Error(`expects ${text}, which could count the choices from 0 or from 1. Give the letter`);
    }
    if (!found) throw new Error(`expects "${text}", which is neither the letter nor the text of one choice`);
    return found;
  });
  return [...new Set(letters)].sort();
}

export function withChoices(question: string, choices: readonly string[], several: boolean): string {
  const list = choices.map((choice, index) => `${letterOf(index)}) ${choice}`).join("\n");
  const wanted = several ? "the letters of all right choices, with commas between" : "the letter of the right choice";
  return `${question}\n\n${list}\n\nEnd your reply with "Answer:" and ${wanted}.`;
}

/** The letters that a reply settles on. Undefined if it wavers, or names none. */
export function chosenLetters(reply: string, choices: readonly string[]): string[] | undefined {
  const stated = finalAnswer(reply) ?? reply.trim().split("\n").at(-1) ?? "";
  const bare = stated
    .replace(/\\text\w*\{(.*)\}/, "$1")
    .replace(/[*`]|^["$]|["$]$|^(?:option|choice) (?=\(?[A-Z]\b)/gi, "")
    .trim();
  const [, letter = "", rest = ""] = /^\(?([A-Z])(?:[).:]| [-–(]|,? (?=because|since))\s*(.+)$/.exec(bare) ?? [];
  const own = choices[letter.charCodeAt(0) - 65];
  const agrees =
    own !== undefined &&
    (plain(rest) === plain(own) || !(/\b[A-Z]\)|^or\b|\bor [A-Z]\b/.test(rest) || byText(rest, choices)));
  return named(stated, choices) ?? named(bare, choices) ?? (agrees ? [letter] : undefined);
}
