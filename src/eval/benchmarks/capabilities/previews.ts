import { type Area, integer, sum, text, times } from "./probe.ts";

/** The answer lies in what a preview leaves out. The data is just too large to be shown whole, and still fits a prompt. */
export const previews: Area = {
  middle(random) {
    const [numbers, index] = [random.ints(1050, 100_000, 999_999), random.int(50, 70)];
    return {
      ...{ prompt: `Give the item of numbers at index ${index}, counting from 0.`, values: { numbers } },
      ...{ schema: integer, expected: numbers[index], script: [`finish(numbers[${index}])`] },
    };
  },
  largest(random) {
    const expected = random.int(900_000, 999_999);
    const numbers = random.ints(1050, 100_000, 899_999).with(random.int(50, 70), expected);
    return {
      ...{ prompt: "Give the largest of the numbers.", values: { numbers }, schema: integer },
      ...{ expected, script: ["finish(Math.max(...numbers))"] },
    };
  },
  total(random) {
    const numbers = random.ints(1050, 100_000, 999_999);
    return {
      ...{ prompt: "Add up the numbers.", values: { numbers }, schema: integer },
      ...{ expected: sum(numbers), script: ["finish(numbers.reduce((a, b) => a + b))"] },
    };
  },
  text(random) {
    const expected = random.word();
    const lines = times(260, (day) => `Day ${day + 1} passed without any news.`);
    return {
      prompt: 'Give the word that follows "password:" in the diary.',
      values: { diary: lines.with(random.int(120, 140), `New password: ${expected}`).join("\n") },
      ...{ schema: text, expected, script: ["finish(diary.match(/password: (\\w+)/)[1])"] },
    };
  },
  exception(random) {
    const expected = random.int(30, 45);
    const checks = times(420, (index) => ({ id: index + 1, ok: index + 1 !== expected }));
    return {
      ...{ prompt: "Give the id of the check that is not ok, or 0 if all are.", values: { checks }, schema: integer },
      ...{ expected, script: ["finish(checks.find((c) => !c.ok)?.id ?? 0)"] },
    };
  },
  deep(random) {
    const expected = random.int(1024, 9999);
    const path = ["site", "region", "cluster", "node", "service", "listener", "port"];
    const about = "Managed by the operations team. ".repeat(40);
    const config = path.reduceRight<unknown>((inner, key) => ({ about, [key]: inner }), expected);
    return {
      ...{ prompt: "Give the port, which is nested deep in config.", values: { config }, schema: integer },
      ...{ expected, script: ["JSON.stringify(config)", `finish(config.${path.join(".")})`] },
    };
  },
};
