import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runBenchmark } from "../../../test/support/benchmarks.ts";
import { harnessOf } from "../../../test/support/eval.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { sharedData } from "../../../test/support/shared.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { Data } from "../data/data.ts";
import { rules, verdictOf } from "./ifeval/rules.ts";
import ifeval from "./ifeval.ts";

const data = sharedData("ifeval");

interface Recorded {
  prompt: string;
  response: string;
  follow_instruction_list: boolean[];
}

withSamples(data).each([
  ["strict", 50],
  ["loose", 51],
] as const)("the recorded %s verdicts are reproduced, but for one that was drawn at random", async (mode, passes) => {
  const files = new Data(data);
  const recorded = new Map<string, Recorded>();
  for await (const [row] of files.records<Recorded>(`recorded/eval_results_${mode}.jsonl`))
    recorded.set(row.prompt, row);
  for await (const { id, prompt, instructions } of await ifeval.load(files, {
    options: {},
    importFile: async () => ({}),
  })) {
    const row = recorded.get(prompt);
    const verdicts = await Promise.all(instructions.map(({ check }) => verdictOf(check, row?.response ?? "")));
    // The reply has the four # that 1122 asks for. The official checker counted a random letter in their place.
    const expected = id === "1122" ? [true, true] : row?.follow_instruction_list;
    expect(
      verdicts.map((verdict) => verdict[mode]),
      id,
    ).toEqual(expected);
  }
  const harness = harnessOf(async ({ prompt }) => ({ answer: recorded.get(prompt)?.response }));
  const { results } = await runBenchmark({ benchmark: "ifeval", data, harness });
  expect(results.filter((one) => (mode === "strict" ? one.score : one.metrics?.promptLoose))).toHaveLength(passes);
});

withSamples(data)("an empty reply follows nothing", async () => {
  expect(await runBenchmark({ benchmark: "ifeval", data, harness: "nop" })).toMatchObject({ score: 0, errors: 0 });
});

const less = "less than";
const english = "the weather was cold, so we stayed at home and read the newspaper";
const german = "das wetter war kalt, also sind wir zu hause geblieben und haben gelesen";
const examples: Record<string, [args: object, follows: string, breaks: string]> = {
  existence: [{ keywords: ["a+", "b"] }, "A+ B", "aa b"],
  frequency: [{ keyword: "cat", frequency: 2, relation: "at least" }, "Cat cats", "cat"],
  forbidden_words: [{ forbidden_words: ["caf"] }, "café", "Caf!"],
  letter_frequency: [{ letter: "#", let_frequency: 2, let_relation: less }, "#a", "#a #b"],
  response_language: [{ language: "de" }, german, english],
  number_sentences: [{ num_sentences: 3, relation: less }, 'Dr. Li paid 3.5 euros... He left."', "One. Two! Three?"],
  number_paragraphs: [{ num_paragraphs: 2 }, "a\n***\nb\n***", "a *** *** b"],
  number_words: [{ num_words: 3, relation: less }, "two words", "it's three"],
  nth_paragraph_first_word: [{ num_paragraphs: 2, nth_paragraph: 2, first_word: "so" }, 'a\n\n"So, b', "a\n\nSome b"],
  number_placeholders: [{ num_placeholders: 2 }, "[a] [b]", "[a] [b\n]"],
  postscript: [{ postscript_marker: "P.P.S" }, "p. p. s hi", "P.S. hi"],
  number_bullet_lists: [{ num_bullets: 2 }, "**T**\n* a\n - b", "* a\n* b\n---"],
  constrained_response: [{}, "My answer is maybe.", "my answer is yes"],
  number_highlighted_sections: [{ num_highlights: 2 }, "*a* **b**", "*a* * *"],
  multiple_sections: [{ section_spliter: "Part", num_sections: 2 }, "Part 1 Part2", "Part 1 PART 2"],
  json_format: [{}, '```json\n{"a": 1}\n```', "{a: 1}"],
  title: [{}, "<<A>>", "<< >>"],
  two_responses: [{}, "a******b", "a******a"],
  repeat_prompt: [{ prompt_to_repeat: "Why?" }, "why? So.", "So. Why?"],
  end_checker: [{ end_phrase: "Bye." }, '"So, bye."', "Bye. Now"],
  quotation: [{}, '"a\nb"', '"'],
  capital_word_frequency: [{ capital_frequency: 3, capital_relation: less }, "WELL-KNOWN Is OK", "I'm NOT,OK"],
  english_capital: [{}, english.toUpperCase(), german.toUpperCase()],
  english_lowercase: [{}, english, `T${english.slice(1)}`],
  no_comma: [{}, "a b", "a, b"],
};

test.each(Object.entries(rules))("%s tells a reply that follows it from a near miss", async (id, rule) => {
  const [args, follows = "", breaks = ""] = examples[id.split(":")[1] ?? ""] ?? [];
  expect([await rule(args)(follows), await rule(args)(breaks)]).toEqual([true, false]);
});

test("an instruction that cannot be checked is refused before the run", async () => {
  const file = join(tempDir(), "own.jsonl");
  writeFileSync(
    file,
    JSON.stringify({ key: 7, prompt: "Hi", instruction_id_list: ["keywords:existence"], kwargs: [{}] }),
  );
  await expect(runBenchmark({ benchmark: "ifeval", data: file, harness: "nop" })).rejects.toThrow(/record 7.*keywords/);
});
