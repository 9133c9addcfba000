import { dirname, resolve } from "node:path";
import { asText } from "../attempt/outcome.ts";
import { defineBenchmark } from "../benchmark.ts";
import { moduleAt } from "../request/parts.ts";
import type { CaseOptions, OwnCase } from "./cases/case.ts";
import { decimalMarkCheck, readCase } from "./cases/read.ts";
import { builtInScorers, type Scorer } from "./cases/scorers.ts";

export default defineBenchmark<OwnCase & { score: Scorer }, CaseOptions>({
  about: { summary: "Your own cases, from a JSON Lines, JSON, YAML or CSV file. Give the file in place of this name" },
  options: {
    scorer: {
      default: "exact",
      doc: `For cases that name none: ${Object.keys(builtInScorers).join(", ")}, or a module.`,
      path: true,
    },
    input: { default: "", doc: "The column of inputs, if it is not input, prompt or question." },
    expected: { default: "", doc: "The column of right answers, if it is not expected, target, answer or output." },
    system: { default: "", doc: "Standing instructions, for cases that have none." },
    ignoreCase: { default: false, doc: "Whether exact, contains and structural ignore letter case." },
    tolerance: { default: 0, doc: "How far a number may be from the expected one." },
    decimal: { default: "auto", choices: ["auto", ".", ","], doc: "The decimal mark of expected numbers." },
  },
  needsFor: ({ scorer, files }) => [
    ...(scorer === "judge" ? (["judge"] as const) : []),
    ...(files ? (["environment"] as const) : []),
  ],

  async *load(data, { options, importFile }) {
    const file = data.main(["cases.jsonl", "cases.json", "cases.yaml", "cases.csv"]);
    const scorers = new Map<string, Scorer>(Object.entries(builtInScorers).map(([name, { score }]) => [name, score]));
    async function scorerNamed(name: string): Promise<Scorer> {
      const isOption = name === options.scorer;
      if (!/\.[cm]?[jt]s$/.test(name)) {
        throw new Error(
          `there is no scorer "${name}". Give a module, or one of: ${Object.keys(builtInScorers).join(", ")}`,
        );
      }
      const score = (await moduleAt(isOption ? name : data.file(resolve(dirname(file), name)), importFile)).default;
      if (typeof score !== "function")
        throw new Error(`${name} must default-export a function (item, outcome) => score`);
      scorers.set(name, score as Scorer);
      return score as Scorer;
    }

    const checkMarks = decimalMarkCheck(options);
    for await (const [record, index] of data.records(file)) {
      const item = readCase(record, index, options);
      checkMarks(item);
      yield { ...item, score: scorers.get(item.scorer) ?? (await scorerNamed(item.scorer)) };
    }
  },

  prepare: ({ input, args, system, schema, files }) => ({
    ...{ prompt: asText(input), system, schema, files },
    // A method may change its arguments, and a repeat must not see that.
    args: structuredClone(args ?? (typeof input === "string" ? undefined : [input])),
  }),
  score: (item, outcome, context) => item.score(item, outcome, context),
  oracle: ({ expected }) => expected,
});
