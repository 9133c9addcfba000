// Which of a person's messages a thread holds, and from that, what a call's `history` and `message` add to it.
import type { LogEvent, NewEvent } from "../../log/events.ts";
import type { MediaPart } from "../../values/message.ts";
import type { Conversation, Entry } from "./read.ts";

export interface TurnsState {
  asked: [id: string, hash: string][];
  /** All that has been said in answer to the last message. Undefined outside a conversation. */
  answer?: string | undefined;
}

/** Applications join and trim the pieces of a text each in their own way. */
export const squeezed = (text: string): string => text.replace(/\s+/g, "");

/** FNV-1a, since the viewer runs this in a browser, which has no synchronous hash. */
function hashOf(text: string): string {
  let hash = 0x811c9dc5;
  for (const char of squeezed(text)) hash = Math.imul(hash ^ (char.codePointAt(0) as number), 0x01000193);
  return hash.toString(36);
}

export class Turns {
  readonly #asked: TurnsState["asked"];
  #answer: string | undefined;

  constructor(state?: TurnsState) {
    this.#asked = [...(state?.asked ?? [])];
    this.#answer = state?.answer;
  }

  state(): TurnsState {
    return { asked: [...this.#asked], answer: this.#answer };
  }

  get isConversation(): boolean {
    return this.#answer !== undefined;
  }

  apply(event: LogEvent): void {
    if (event.type === "message" || (event.type === "history" && event.role === "user")) {
      this.#asked.push([event.id ?? "", hashOf(event.text)]);
      if (event.type === "history" || event.opens || this.#answer !== undefined) this.#answer = "";
    } else if (event.type === "withdraw") {
      this.#asked.length -= event.count;
      this.#answer = undefined;
    } else if (event.type === "history" && event.role === "assistant") {
      this.#answer = (this.#answer ?? "") + squeezed(event.text);
    } else if (this.#answer !== undefined) this.#answer += squeezed(spoken(event));
  }

  /**
   * The events that bring the thread up to the conversation, short of its `message`. Undefined if the history is that
   * of another conversation. `addMedia` logs files, and `newId` names a message that has no id.
   */
  catchUp(
    { history, message }: Conversation,
    addMedia: (media: MediaPart[]) => { media?: string[] },
    newId: () => string,
  ): NewEvent[] | undefined {
    const asked = this.#asked;
    const given = history.filter(({ role }) => role === "user");
    const differs = asked.findIndex(([, hash], at) => given[at] && hashOf(given[at].text) !== hash);
    if (differs === 0) return undefined;
    const again = asked.findIndex(([id]) => id === message?.id);
    const kept = Math.min(...[differs, again, asked.length].filter((at) => at >= 0));
    const [id] = asked[kept] ?? [];
    const events: NewEvent[] = id === undefined ? [] : [{ type: "withdraw", id, count: asked.length - kept }];

    const isEmpty = asked.length === 0 && this.#answer === undefined;
    const isUnheard = ({ role, text }: Entry): boolean =>
      role === "assistant" && id === undefined && this.#answer?.includes(squeezed(text)) === false;
    let turn = 0;
    for (const entry of history) {
      if (entry.role === "user") turn++;
      if (!isEmpty && (turn < kept || (turn === kept && !isUnheard(entry)))) continue;
      const { media, ...rest } = entry;
      const last = events.at(-1);
      if (entry.role === "assistant" && last?.type === "history" && last.role === "assistant") {
        last.text += `\n\n${entry.text}`;
      } else {
        events.push({
          type: "history",
          ...(entry.role === "user" && { id: newId() }),
          ...rest,
          turn,
          ...addMedia(media),
        });
      }
    }
    return events;
  }
}

function spoken(event: LogEvent): string {
  if (event.type === "say") return event.text;
  if (event.type === "call.end") return event.answer ?? event.result ?? "";
  if (event.type !== "reply" || event.aside) return "";
  return event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}
