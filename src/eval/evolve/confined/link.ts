import type { Duplex } from "node:stream";
import { OverflowError } from "../../../models/model.ts";
import { messageOf } from "../../../values/errors.ts";

const maxChars = 32 * 2 ** 20;

type Handlers = Record<string, (argument: never, link: Link) => unknown>;

/** A request has a `name`, and its answer has none. One without an `id` is not answered. */
interface Message {
  id?: number;
  name?: string;
  value?: unknown;
  error?: string;
  overflow?: boolean;
}

/** The other side went away without an answer. */
export class LinkEnded extends Error {}

/** Calls in both directions, as lines of JSON. A line that is too long or no message ends the link. */
export class Link {
  readonly #stream: Duplex;
  readonly #handlers: Handlers;
  readonly #waiting = new Map<unknown, (message: Message | undefined) => void>();
  #ids = 0;
  #rest = "";

  constructor(stream: Duplex, handlers: Handlers) {
    this.#stream = stream;
    this.#handlers = handlers;
    stream.setEncoding("utf8").on("data", (text: string) => this.#read(text));
    stream.on("error", () => stream.destroy());
    stream.on("close", () => {
      for (const answer of this.#waiting.values()) answer(undefined);
    });
  }

  tell(name: string, value: unknown): void {
    this.#write({ name, value });
  }

  async call<T>(name: string, argument: unknown): Promise<T> {
    if (!this.#stream.writable) throw new LinkEnded();
    const id = ++this.#ids;
    this.#write({ id, name, value: argument });
    const answer = await new Promise<Message | undefined>((resolve) => this.#waiting.set(id, resolve));
    this.#waiting.delete(id);
    if (!answer) throw new LinkEnded();
    const { value, error, overflow } = answer;
    if (error === undefined) return value as T;
    throw overflow ? new OverflowError(error) : new Error(error);
  }

  #write(message: Message): void {
    if (this.#stream.writable) this.#stream.write(`${JSON.stringify(message)}\n`);
  }

  #read(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#rest + lines[0];
    this.#rest = lines.pop() ?? "";
    if (this.#rest.length > maxChars) this.#stream.destroy();
    for (const line of lines) this.#take(line).catch(() => this.#stream.destroy());
  }

  async #take(line: string): Promise<void> {
    const message: Message = JSON.parse(line);
    const { id, name } = message;
    if (name === undefined) return this.#waiting.get(id)?.(message);
    if (!Object.hasOwn(this.#handlers, name)) throw new Error(`There is no request named ${name}.`);
    try {
      const value = await this.#handlers[name]?.(message.value as never, this);
      if (id) this.#write({ id, value });
    } catch (error) {
      if (id) this.#write({ id, error: messageOf(error), overflow: error instanceof OverflowError });
    }
  }
}
