import type { CallContract, ClassContract, ResultType } from "../contract/types.ts";
import type { MembersOf } from "../values/declared.ts";
import { LacunaError } from "../values/errors.ts";
import { isMedia, type Media } from "../values/media.ts";
import type { JsonSchema } from "../values/message.ts";
import { previewAll, whole } from "../values/preview.ts";
import { childrenOf, walk } from "../values/walk.ts";
import { aboutConfirm, aboutJobs, aboutThis, answerAs, howToAct, howToEnd } from "./wording.ts";

/** The most that `predict` shows of its values, in characters. */
const maxWhole = 200_000;
/** How many characters of its values `act` shows whole. Those that do not fit are previewed. */
const wholeInAct = 8000;
/** Media deeper in the values than this, or past this many entries, is left for `show`. */
const mediaDepth = 3;
const mediaEntries = 1000;
const mediaInAct = 20;

export interface Task {
  kind: "act" | "predict";
  contract: Pick<CallContract, "agent" | "owner" | "method" | "doc" | "values" | "declarations">;
  values: Record<string, unknown>;
  result: ResultType;
  /** A cell's `ask`, which sees its prompt and values and nothing of the agent. */
  oneShot?: boolean;
  /** It carries on a task that is on `thread` already. `news` says why. */
  resumes?: { thread: string; news: string };
}

const fenced = (code: string): string => code && `\`\`\`ts\n${code}\n\`\`\``;
const paragraphs = (...texts: (string | false)[]): string => texts.filter(Boolean).join("\n\n");

const lastSystem = new WeakMap<ClassContract, string>();

/** Equal texts are one string, since a thousand calls may each hold it. */
export function systemText(agent: ClassContract, acts: boolean, imports: readonly string[]): string {
  const text = writeSystem(agent, acts, imports);
  if (lastSystem.get(agent) !== text) lastSystem.set(agent, text);
  return lastSystem.get(agent) ?? text;
}

function writeSystem(agent: ClassContract, acts: boolean, imports: readonly string[]): string {
  const modules = imports.length > 0 ? `You may import: ${imports.join(", ")}.` : "There are no modules to import.";
  // A class without members says nothing, and small models would write it out again in each cell.
  const declarations = /^class \S+ \{\s*\}$/.test(agent.declarations) ? "" : agent.declarations;
  return paragraphs(
    agent.role,
    acts && `${howToAct} ${modules}`,
    acts && (agent.waits || imports.length > 0) && aboutJobs,
    acts && declarations.includes("@confirm") && aboutConfirm,
    acts && declarations && aboutThis,
    fenced(declarations),
  );
}

/** A call's first message. `followsAct` says that the thread has run cells before. */
export function taskText(task: Task, membersOf: MembersOf, followsAct: boolean): string {
  const { contract, result } = task;
  const ending =
    task.kind === "act"
      ? howToEnd(Object.keys(task.values), result.text, result.takesText)
      : `${followsAct ? "This task takes no cells. " : ""}${answerAs(result.text)}`;
  return paragraphs(
    task.oneShot ? contract.doc : `Task: ${contract.method}${contract.doc && `\n${contract.doc}`}`,
    fenced(contract.declarations),
    task.resumes?.news ?? valuesText(task, membersOf),
    task.kind === "act" && followsAct && !task.resumes ? `Earlier tasks' variables are gone. ${ending}` : ending,
  );
}

/** The words and tags that the harness puts around a task and its news, which say nothing of their subject. */
export const harnessText: RegExp =
  /^```ts\n[\s\S]*?^```$|^(Already defined: |Write code that |If there is anything to compute|Answer with only JSON|This task takes no|Earlier tasks'|This task goes on|This is a conversation).*|^(Task:|Variables:$|Values:$)|^\w+(: .{1,80}?)? = |<\/?(state|job|approval|summary|output|message)\b[^>]*>/gm;

function valuesText({ kind, contract, values }: Task, membersOf: MembersOf): string {
  let room = maxWhole;
  const previews = kind === "act" && previewAll(Object.values(values), wholeInAct, { membersOf });
  const lines = Object.entries(values).map(([name, value], at) => {
    const text = previews ? previews[at] : whole(value, { membersOf, maxChars: room });
    if (text === undefined) {
      throw new LacunaError(
        "limit",
        `${contract.method}: "${name}" is too large for predict, which shows up to ${maxWhole} characters of values. Use act, which works on the value itself.`,
      );
    }
    room -= text.length;
    const { type, doc } = contract.values[name] ?? {};
    return `${doc ? `// ${doc}\n` : ""}${name}${type ? `: ${type}` : ""} = ${text}`;
  });
  return lines.length > 0 ? `${kind === "act" ? "Variables" : "Values"}:\n${lines.join("\n")}` : "";
}

/** The media among a task's values, in the order that their previews have. */
export function mediaIn({ kind, values, resumes }: Task, membersOf: MembersOf): Media[] {
  if (resumes) return [];
  const found = new Set<Media>();
  let entered = 0;
  const enter = (value: object, depth: number): unknown[] | undefined => {
    if (isMedia(value)) found.add(value);
    if (isMedia(value) || (kind === "act" && (depth > mediaDepth || entered > mediaEntries))) return undefined;
    entered++;
    return childrenOf(value, membersOf, kind === "act" ? 100 : maxWhole);
  };
  walk(Object.values(values), { order: "depth", enter });
  return kind === "act" ? [...found].slice(0, mediaInAct) : [...found];
}

/** `predict` asks for an object, since providers take no other root. */
export function answerSchema(result: ResultType): JsonSchema {
  const { $defs, $schema: _, ...value } = result.jsonSchema();
  const wrapper = { type: "object", properties: { value }, required: ["value"], additionalProperties: false };
  return $defs ? { ...wrapper, $defs } : wrapper;
}
