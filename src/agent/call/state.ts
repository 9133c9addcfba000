import type { Typing } from "../../contract/typing/typing.ts";
import { messageOf } from "../../values/errors.ts";
import { preview } from "../../values/preview.ts";
import { untilAborted } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { type Fields, fieldsOf } from "../session/fields.ts";
import type { CallLog } from "./log.ts";

const blockChars = 8000;
const fieldChars = 1000;
/** With many fields each gets less, down to a floor, so that the state as a whole stays small. */
const allFieldsChars = 12_000;

/** Logs each block of live state that has changed: the agent's visible fields, then its context blocks. */
export async function refreshState(fields: Fields, typing: Typing, log: CallLog, signal: AbortSignal): Promise<void> {
  const { history, callId, thread } = log;
  const { context } = fields;
  const { membersOf } = typing;
  const blocks = new Map<string, () => unknown>();
  const shown = fields.visible().filter(([, value]) => typeof value !== "function" && !fieldsOf(value));
  const chars = Math.max(100, Math.min(fieldChars, Math.floor(allFieldsChars / shown.length)));
  for (const [field, value] of shown) {
    const name = `this.${field}`;
    typing.follow(fields.agent, field, value);
    // A client's settings say nothing that its declaration does not.
    if (typing.lentOf(value as object)?.isData === false) continue;
    const attachment = fields.attachments.of(field, value);
    const turn = { callId, thread, shown: history.shown(name) };
    blocks.set(name, async () =>
      attachment?.context
        ? ((await attachment.context({ ...turn, news: history.unseen() })) ?? history.state.get(name))
        : // An instance with nothing to show is described by its declaration already.
          preview(value, { membersOf, chars }).replace(/^[\w$]+ \{\}$/, ""),
    );
  }
  for (const name of context.names()) blocks.set(name, () => context.read(name));
  for (const name of history.state.keys()) if (!blocks.has(name)) blocks.set(name, () => "");

  const render = async ([name, read]: [string, () => unknown]): Promise<{ name: string; text: string }> => {
    try {
      const value = (await read()) ?? "";
      return { name, text: clip(typeof value === "string" ? value : preview(value, { membersOf }), blockChars) };
    } catch (error) {
      return { name, text: clip(`(unavailable: ${messageOf(error)})`, fieldChars) };
    }
  };
  for (const { name, text } of await untilAborted(Promise.all([...blocks].map(render)), signal)) {
    if (text !== (history.state.get(name) ?? "")) log.emit({ type: "state", name, text });
  }
}
