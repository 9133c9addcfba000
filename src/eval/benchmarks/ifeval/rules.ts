import { z } from "zod";
import { parsed } from "../../../trace/loose.ts";
import { checkOptions } from "../../../values/options.ts";
import { literal, wholeWords } from "../../scorers/python.ts";
import type { Awaitable } from "../../types.ts";
import { countCapitalWords, countSentences, countWords, isIn, isLower, isUpper } from "./text.ts";

export type Check = (reply: string) => Awaitable<boolean>;

const count = z.number();
const word = z.string().trim().min(1);
const words = z.array(z.string());
const relation = z.enum(["less than", "at least"]);

/** Reads an instruction's arguments, and gives its check. */
function rule<Shape extends z.ZodRawShape>(
  shape: Shape,
  check: (reply: string, args: z.infer<z.ZodObject<Shape>>) => Awaitable<boolean>,
): (args: unknown) => Check {
  return (given) => {
    const args = checkOptions(z.object(shape), given, "The instruction's arguments");
    return (reply) => check(reply, args);
  };
}

const holds = (found: number, how: string, bound: number): boolean => found < bound === (how === "less than");
const all = (text: string, pattern: RegExp): string[] => text.match(pattern) ?? [];
const occurrences = (text: string, part: string): number => all(text, new RegExp(literal(part), "giu")).length;

/** The parts between separators. Only the first and the last may be blank, else there are none. */
function partsOf(reply: string, separator: string): string[] {
  const parts = reply.split(separator).map((part) => part.trim());
  return parts.slice(1, -1).includes("") ? [] : parts.filter(Boolean);
}

function isJson(reply: string): boolean {
  const text = reply
    .trim()
    .replace(/^```(json|Json|JSON)?/, "")
    .replace(/```$/, "");
  // Python's parser also takes these words.
  return parsed(text.trim().replace(/\b(NaN|Infinity)\b/g, "0")) !== undefined;
}

const postscripts: Record<string, RegExp> = { "P.S.": /p\.\s?s\./i, "P.P.S": /p\.\s?p\.\s?s/i };

export const rules: Record<string, (args: unknown) => Check> = {
  "keywords:existence": rule({ keywords: words }, (reply, { keywords }) =>
    keywords.every((keyword) => occurrences(reply, keyword) > 0),
  ),
  "keywords:frequency": rule({ keyword: word, frequency: count, relation }, (reply, args) =>
    holds(occurrences(reply, args.keyword), args.relation, args.frequency),
  ),
  "keywords:forbidden_words": rule({ forbidden_words: words }, (reply, args) =>
    args.forbidden_words.every((one) => !new RegExp(wholeWords(one), "iu").test(reply)),
  ),
  "keywords:letter_frequency": rule({ letter: word, let_frequency: count, let_relation: relation }, (reply, args) =>
    holds(occurrences(reply, args.letter), args.let_relation, args.let_frequency),
  ),
  "language:response_language": rule({ language: word }, (reply, { language }) => isIn(language, reply)),
  "length_constraints:number_sentences": rule({ num_sentences: count, relation }, (reply, args) =>
    holds(countSentences(reply), args.relation, args.num_sentences),
  ),
  "length_constraints:number_paragraphs": rule(
    { num_paragraphs: count },
    (reply, args) => partsOf(reply, "***").length === args.num_paragraphs,
  ),
  "length_constraints:number_words": rule({ num_words: count, relation }, (reply, args) =>
    holds(countWords(reply), args.relation, args.num_words),
  ),
  "length_constraints:nth_paragraph_first_word": rule(
    { num_paragraphs: count, nth_paragraph: count, first_word: word },
    (reply, args) => {
      const paragraphs = reply.split("\n\n").map((paragraph) => paragraph.trim());
      const first = /^'*"*([^\s.,?!'"]*)/.exec(paragraphs[args.nth_paragraph - 1] ?? "")?.[1];
      return (
        paragraphs.filter(Boolean).length === args.num_paragraphs &&
        first?.toLowerCase() === args.first_word.toLowerCase()
      );
    },
  ),
  "detectable_content:number_placeholders": rule(
    { num_placeholders: count },
    (reply, args) => all(reply, /\[[^\n\]]*\]/g).length >= args.num_placeholders,
  ),
  "detectable_content:postscript": rule(
    { postscript_marker: word },
    (reply, { postscript_marker: marker }) => postscripts[marker]?.test(reply) ?? occurrences(reply, marker) > 0,
  ),
  "detectable_format:number_bullet_lists": rule(
    { num_bullets: count },
    (reply, args) =>
      all(reply, /(?<=^|\n)[^\S\n]*\*[^*][^\n]*/g).length + all(reply, /(?<=^|\n)[^\S\n]*-/g).length ===
      args.num_bullets,
  ),
  "detectable_format:constrained_response": rule({}, (reply) => /My answer is (yes|no|maybe)\./.test(reply)),
  "detectable_format:number_highlighted_sections": rule({ num_highlights: count }, (reply, args) => {
    const marked = [...all(reply, /\*[^\n*]*\*/g), ...all(reply, /\*\*[^\n*]*\*\*/g)];
    return marked.filter((one) => /[^\s*]/.test(one)).length >= args.num_highlights;
  }),
  "detectable_format:multiple_sections": rule(
    { section_spliter: word, num_sections: count },
    (reply, args) =>
      all(reply, new RegExp(`${literal(args.section_spliter)}\\s?\\p{Nd}+`, "gu")).length >= args.num_sections,
  ),
  "detectable_format:json_format": rule({}, isJson),
  "detectable_format:title": rule({}, (reply) => all(reply, /<<[^\n]+>>/g).some((title) => !/^<+\s*>+$/.test(title))),
  "combination:two_responses": rule({}, (reply) => {
    const parts = partsOf(reply, "******");
    return parts.length === 2 && parts[0] !== parts[1];
  }),
  "combination:repeat_prompt": rule({ prompt_to_repeat: word }, (reply, args) =>
    reply.trim().toLowerCase().startsWith(args.prompt_to_repeat.toLowerCase()),
  ),
  "startend:end_checker": rule({ end_phrase: word }, (reply, args) =>
    reply
      .trim()
      .replace(/^"+|"+$/g, "")
      .toLowerCase()
      .endsWith(args.end_phrase.toLowerCase()),
  ),
  "startend:quotation": rule({}, (reply) => /^".*"$/s.test(reply.trim())),
  "change_case:capital_word_frequency": rule({ capital_frequency: count, capital_relation: relation }, (reply, args) =>
    holds(countCapitalWords(reply), args.capital_relation, args.capital_frequency),
  ),
  "change_case:english_capital": rule({}, (reply) => isUpper(reply) && isIn("en", reply)),
  "change_case:english_lowercase": rule({}, (reply) => isLower(reply) && isIn("en", reply)),
  "punctuation:no_comma": rule({}, (reply) => !reply.includes(",")),
};

/** A reply follows an instruction loosely if it does without its first line, its last line or its asterisks. */
export async function verdictOf(check: Check, reply: string): Promise<{ strict: boolean; loose: boolean }> {
  const passes = async (text: string): Promise<boolean> => text.trim() !== "" && (await check(text));
  if (await passes(reply)) return { strict: true, loose: true };
  const lines = reply.split("\n");
  const cut = [lines.slice(1), lines.slice(0, -1), lines.slice(1, -1)].map((part) => part.join("\n").trim());
  const variants = [...cut, ...[reply, ...cut].map((text) => text.replaceAll("*", ""))];
  return { strict: false, loose: (await Promise.all(variants.map(passes))).includes(true) };
}
