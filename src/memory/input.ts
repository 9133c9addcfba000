// What callers pass is checked here: they may be models, untyped code or imported lines.
import { z } from "zod";
import { LacunaError } from "../values/errors.ts";
import { abortSignal, amount, checkOptions, objectWith, optionsOf } from "../values/options.ts";
import {
  type Changes,
  type EmbeddingModel,
  type Filter,
  type MemoryOptions,
  type ReflectOptions,
  relations,
  type Traits,
} from "./types.ts";

const maxTextChars = 32_000;

export const words = (most: number): z.ZodString =>
  z
    .string()
    .max(most)
    .refine((text) => text.trim() !== "" && !text.includes("\0"), "text that is not blank and holds no NUL");

export const recordText = words(maxTextChars);
export const recordId = words(100);
export const relation = z.enum(relations);
export const owner = words(500).refine((name) => name.isWellFormed(), "well-formed text");

const target = words(1000);
const ref = optionsOf({ field: target, file: target, context: target }).refine(
  (given) => Object.keys(given).length === 1 && Object.values(given).every(Boolean),
  "one of { field }, { file } and { context }",
);

export const traits = optionsOf<Traits>({
  kind: words(40),
  importance: z.number().refine((share) => share >= 0 && share <= 1, "a number from 0 to 1"),
  tags: z.array(words(100)).max(32),
  shared: z.boolean(),
  source: words(500),
  ref,
});

/** `checkText` checks the text, since one that is too long has an error of its own. */
export const changes = optionsOf<Changes>({ text: z.unknown(), archived: z.boolean(), ...traits.shape });

export const filter = optionsOf<Filter>({
  limit: z.int().min(0).max(100_000),
  kind: traits.shape.kind,
  tag: words(100),
  archived: z.boolean(),
});

export const recallOptions = optionsOf({ ...filter.shape, explain: z.boolean() });
export const reflectOptions = optionsOf<ReflectOptions>({ model: z.unknown(), signal: abortSignal });

export const memoryOptions = optionsOf<MemoryOptions>(
  {
    path: words(4096).refine((path) => path !== ":memory:", "a file, since memory outlasts the process"),
    owner,
    embedder: z.union([z.literal("local"), objectWith<EmbeddingModel>(["doEmbed"], "an AI SDK embedding model")]),
    reranker: z.literal("local"),
    root: words(4096),
    spontaneous: z.boolean(),
    reflectAfter: z.union([amount, z.literal(false)]),
  },
  ["path"],
);

/** The arguments of Memory's methods, by name. */
export const methodArguments = z
  .object({ query: z.string(), id: recordId, from: recordId, to: recordId, relation })
  .exactPartial();

const textArgument = z.object({ text: recordText });

export function checkText(text: unknown, where: string): void {
  if (typeof text === "string" && text.length > maxTextChars) {
    const problem = `the text has ${text.length} characters, over the limit of ${maxTextChars} for one record`;
    const advice = "Split it into separate facts, or keep it in a file and point at that with ref.";
    throw new LacunaError("limit", `${where}: ${problem}. Nothing was stored. ${advice}`);
  }
  checkOptions(textArgument, { text }, where);
}
