import { type Attachment, attach } from "../agent/extend.ts";
import { LacunaError } from "../values/errors.ts";
import { savedState } from "./saved.ts";

const statuses = ["open", "doing", "done"] as const;
const marks = { open: "[ ]", doing: "[>]", done: "[x]" };
const maxTodos = 200;
const maxChars = 500;
/** Older finished items are only counted, so that they cannot crowd out what is left to do. */
const shownDone = 10;

export interface Todo {
  readonly id: number;
  readonly text: string;
  readonly status: "open" | "doing" | "done";
}

/** Your checklist, for work of several steps. It stays in view. */
export class Todos {
  #items: Todo[] = [];
  #lastId = 0;

  /** Returns the new ids. */
  add(...texts: string[]): number[] {
    const all = texts.flat();
    if (all.some((text) => typeof text !== "string" || !text.trim() || text.length > maxChars)) {
      throw new LacunaError("invalid", `Each item is a string of 1 to ${maxChars} characters: add("Write the test").`);
    }
    if (this.#items.length + all.length > maxTodos) {
      throw new LacunaError("limit", `The list holds ${maxTodos} items at most. Remove some.`);
    }
    const added = all.map((text): Todo => ({ id: ++this.#lastId, text: text.trim(), status: "open" }));
    this.#items.push(...added);
    return added.map(({ id }) => id);
  }

  mark(id: number, status: "open" | "doing" | "done"): void {
    if (!statuses.includes(status)) throw new LacunaError("invalid", `The status is one of ${statuses.join(", ")}.`);
    this.#check([id]);
    this.#items = this.#items.map((item) => (item.id === id ? { ...item, status } : item));
  }

  remove(...ids: number[]): void {
    this.#check(ids);
    this.#items = this.#items.filter(({ id }) => !ids.includes(id));
  }

  list(): Todo[] {
    return this.#items.map((item) => ({ ...item }));
  }

  #check(ids: number[]): void {
    const known = this.#items.map(({ id }) => id);
    for (const id of ids) {
      if (known.includes(id)) continue;
      throw new LacunaError(
        "invalid",
        `There is no item ${JSON.stringify(id)}. The ids: ${known.join(", ") || "none"}.`,
      );
    }
  }

  #show(): string {
    const old = this.#items.filter(({ status }) => status === "done").slice(0, -shownDone);
    const lines = this.#items
      .filter((item) => !old.includes(item))
      .map(({ id, text, status }) => `${marks[status]} ${id}. ${text.replace(/\s+/g, " ")}`);
    return [...(old.length > 0 ? [`(${old.length} more done)`] : []), ...lines].join("\n");
  }

  [attach](): Attachment {
    return {
      context: () => this.#show(),
      save: () => ({ version: 1, lastId: this.#lastId, items: this.#items.map((item) => ({ ...item })) }),
      restore: (saved) => {
        ({ lastId: this.#lastId, items: this.#items } = savedState<{ lastId: number; items: Todo[] }>("Todos", saved));
      },
    };
  }
}
