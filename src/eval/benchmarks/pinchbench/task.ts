import { readFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { splitFrontMatter } from "../../../tools/front-matter.ts";
import { checkOptions } from "../../../values/options.ts";
import type { Data } from "../../data/data.ts";
import { parseYaml } from "../../data/records.ts";
import type { UserTurn } from "../../types.ts";

export interface Task {
  id: string;
  group: string | undefined;
  seconds: number;
  /** The first is the prompt. */
  turns: UserTurn[];
  files: Record<string, string | Uint8Array>;
  /** Python that defines `grade(transcript, workspace_path)`. */
  checks: string;
  expected: string;
  rubric: string;
  /** They add up to 1. */
  weights: { checks: number; judge: number };
}

const inside = z
  .string()
  .refine((path) => !isAbsolute(path) && !path.split(/[\\/]/).includes(".."), "leaves its folder");
const weight = z.number().min(0).default(0.5);
const frontMatter = z.object({
  id: z.string(),
  category: z.string().optional(),
  grading_type: z.enum(["automated", "llm_judge", "hybrid"]),
  timeout_seconds: z.number().positive().default(120),
  grading_weights: z.object({ automated: weight, llm_judge: weight }).prefault({}),
  sessions: z
    .array(z.union([z.string(), z.object({ prompt: z.string(), new_session: z.boolean().optional() })]))
    .nullish(),
  workspace_files: z
    .array(z.union([z.object({ path: inside, content: z.string() }), z.object({ source: inside, dest: inside })]))
    .nullish(),
});

const headings =
  /^## +(Prompt|Expected Behavior|Grading Criteria|Automated Checks|LLM Judge Rubric|Additional Notes) *$/m;

/** Reads a task's Markdown file. The files that it names are in `assets`. */
export async function readTask(data: Data, file: string, assets: string): Promise<Task> {
  const { header, body } = splitFrontMatter(await data.text(file));
  if (header === undefined) throw new Error(`${file} does not begin with front matter between two lines of ---`);
  const front = checkOptions(frontMatter, await parseYaml(header, file), `The front matter of ${file}`);
  const { id, category, grading_type: type, timeout_seconds, grading_weights, sessions, workspace_files } = front;

  const parts = body.split(headings);
  const section = (name: string): string => (parts.includes(name) ? parts[parts.indexOf(name) + 1] : "")?.trim() ?? "";
  const checks = /^```python *\n(.*)\n```/ms.exec(section("Automated Checks"))?.[1]?.split(/^``` *$/m)[0] ?? "";
  if (!checks && type !== "llm_judge") throw new Error(`${file} has no Python under "## Automated Checks"`);
  const turns = (sessions?.length ? sessions : [section("Prompt")]).map((session) =>
    typeof session === "string" ? { text: session } : { text: session.prompt, fresh: session.new_session },
  );
  if (!turns[0]?.text) throw new Error(`${file} has nothing under "## Prompt"`);

  const files: Task["files"] = {};
  for (const entry of workspace_files ?? []) {
    if ("path" in entry) files[entry.path] = entry.content;
    else files[entry.dest] = await readFile(data.file(join(assets, entry.source)));
  }
  const total = grading_weights.automated + grading_weights.llm_judge;
  const share = { automated: 1, llm_judge: 0, hybrid: total > 0 ? grading_weights.automated / total : 0.5 }[type];
  return {
    ...{ id, group: category, seconds: timeout_seconds * turns.length, turns, files, checks },
    expected: section("Expected Behavior"),
    rubric: section("LLM Judge Rubric") || section("Grading Criteria"),
    weights: { checks: share, judge: 1 - share },
  };
}
