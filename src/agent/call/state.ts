import type { Typing } from "../../contract/typing/typing.ts";
import { notes } from "../../prompt/wording.ts";
import type { MembersOf } from "../../values/declared.ts";
import { messageOf } from "../../values/errors.ts";
import { previewAll } from "../../values/preview.ts";
import { untilAborted } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { type Fields, fieldsOf } from "../session/fields.ts";
import type { Call } from "./call.ts";
import type { CallLog } from "./log.ts";

const blockChars = 8000;
const fieldChars = 1000;
/** With many fields each gets less, down to a floor, so that the state as a whole stays small. */
const allFieldsChars = 12_000;
/** How many characters of fields are shown whole. It is less than for values, since a block is sent again when it changes. */
const wholeChars = 4000;

/** Logs each block of live state that has changed: the agent's visible fields, then its context blocks. */
export async function refreshState(fields: Fields, typing: Typing, log: CallLog, signal: AbortSignal): Promise<void> {
  const { history, callId, thread } = log;
  const { context } = fields;
  const { membersOf } = typing;
  const blocks = new Map<string, () => unknown>();
  const shown = fields.visible().filter(([, value]) => typeof value !== "function" && !fieldsOf(value));
  const chars = Math.max(100, Math.min(fieldChars, Math.floor(allFieldsChars / shown.length)));
  const data = new Map<string, unknown>();
  for (const [field, value] of shown) {
    const name = `this.${field}`;
    typing.follow(fields.agent, field, value);
    // A client's settings say nothing that its declaration does not.
    if (typing.lentOf(value as object)?.isData === false) continue;
    const attachment = fields.attachments.of(field, value);
    const turn = { callId, thread, shown: history.shown(name) };
    if (!attachment?.context) data.set(name, value);
    blocks.set(
      name,
      async () => (await attachment?.context?.({ ...turn, news: history.unseen() })) ?? history.state.get(name),
    );
  }
  const previews = previewAll([...data.values()], wholeChars, { membersOf, chars });
  // An instance with nothing to show is described by its declaration already.
  for (const [at, name] of [...data.keys()].entries())
    blocks.set(name, () => previews[at]?.replace(/^[\w$]+ \{\}$/, ""));
  for (const name of context.names()) blocks.set(name, () => context.read(name));
  for (const name of history.state.keys()) if (!blocks.has(name)) blocks.set(name, () => "");

  const render = async ([name, read]: [string, () => unknown]): Promise<{ name: string; text: string }> => ({
    name,
    text: await textOf(read, membersOf),
  });
  for (const { name, text } of await untilAborted(Promise.all([...blocks].map(render)), signal)) {
    if (text !== (history.state.get(name) ?? "")) log.emit({ type: "state", name, text });
  }
}

/** A cell's function ends with its call, so the block that it computes keeps its last text. */
export async function fixComputedBlocks({
  place,
  typing,
  log,
  signal,
}: Pick<Call, "place" | "typing" | "log" | "signal">): Promise<void> {
  const { context } = place.fields;
  for (const name of context.expiringWith(signal)) {
    const latest = untilAborted(
      textOf(() => context.read(name), typing.membersOf),
      signal,
    );
    const text = await latest.catch(() => log.history.state.get(name));
    if (text) context.set(name, notes.endedBlock(text));
  }
}

async function textOf(read: () => unknown, membersOf: MembersOf): Promise<string> {
  try {
    const value = (await read()) ?? "";
    return clip(typeof value === "string" ? value : previewAll([value], blockChars, { membersOf }).join(), blockChars);
  } catch (error) {
    return clip(`(unavailable: ${messageOf(error)})`, fieldChars);
  }
}
