import type { UrlParts } from "../natives/url.ts";
import { typeError, wellFormed } from "./define.ts";
import { native } from "./native.ts";

type Pair = [name: string, value: string];

function pairsOf(init: unknown): Pair[] {
  if (init === undefined || init === null) return [];
  if (typeof init !== "object" && typeof init !== "function") return native("parseQuery", wellFormed(init));
  const pairs = Symbol.iterator in init ? [...(init as Iterable<Iterable<unknown>>)] : Object.entries(init);
  return pairs.map((pair) => {
    const items = typeof pair === "object" && pair !== null && Symbol.iterator in pair ? [...pair] : [];
    if (items.length === 2) return items.map(wellFormed) as Pair;
    throw typeError("ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
  });
}

function required(args: unknown[], count: number): string[] {
  if (args.length >= count) return args.slice(0, count).map(wellFormed);
  throw typeError("ERR_MISSING_ARGS", `This takes ${count === 1 ? "an argument" : "a name and a value"}.`);
}

/** A test for pairs with a name, and with a value if one is given. */
function matching(args: unknown[]): (pair: Pair) => boolean {
  const [name, value] = required(args, args[1] === undefined ? 1 : 2);
  return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
}

/** Fills the parameters of a URL from its query, and has them report their changes. */
let attach: (params: URLSearchParams, query: string, onChange: () => void) => void;

export class URLSearchParams {
  #pairs: Pair[];
  #onChange: (() => void) | undefined;

  static {
    attach = (params, query, onChange) => {
      params.#pairs = pairsOf(query);
      params.#onChange = onChange;
    };
  }

  constructor(init?: unknown) {
    this.#pairs = pairsOf(init);
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(...args: unknown[]): void {
    this.#pairs.push(required(args, 2) as Pair);
    this.#onChange?.();
  }

  delete(...args: unknown[]): void {
    const matches = matching(args);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange?.();
  }

  get(...args: unknown[]): string | null {
    return this.#pairs.find(matching(args.slice(0, 1)))?.[1] ?? null;
  }

  getAll(...args: unknown[]): string[] {
    return this.#pairs.filter(matching(args.slice(0, 1))).map(([, value]) => value);
  }

  has(...args: unknown[]): boolean {
    return this.#pairs.some(matching(args));
  }

  set(...args: unknown[]): void {
    const pair = required(args, 2) as Pair;
    const first = this.#pairs.findIndex(([name]) => name === pair[0]);
    this.#pairs = this.#pairs.filter(([name]) => name !== pair[0]);
    this.#pairs.splice(first < 0 ? this.#pairs.length : first, 0, pair);
    this.#onChange?.();
  }

  sort(): void {
    this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#onChange?.();
  }

  forEach(visit: (value: string, name: string, params: this) => void, self?: unknown): void {
    for (const [name, value] of this.entries()) visit.call(self, value, name, this);
  }

  *entries(): Generator<Pair> {
    // Counting lets a loop see what it changes, although `delete` and `set` replace the array.
    for (let at = 0; at < this.#pairs.length; at++) yield [...(this.#pairs[at] as Pair)];
  }

  *keys(): Generator<string> {
    for (const [name] of this.entries()) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this.entries()) yield value;
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.entries();
  }

  toString(): string {
    return native("formatQuery", this.#pairs);
  }
}

export class URL {
  #parts: UrlParts;
  #params: URLSearchParams | undefined;

  static {
    for (const part of "href origin protocol username password host hostname port pathname search hash".split(" ")) {
      function get(this: URL): string | undefined {
        return this.#parts[part];
      }
      function set(this: URL, value: unknown): void {
        this.#change(part, wellFormed(value));
        if (part === "href" || part === "search") this.#fillParams();
      }
      Object.defineProperty(URL.prototype, part, {
        get,
        ...(part !== "origin" && { set }),
        enumerable: true,
        configurable: true,
      });
    }
  }

  static parse(...args: unknown[]): URL | null {
    try {
      return new URL(...args);
    } catch (error) {
      if ((error as { code?: string }).code === "ERR_INVALID_URL") return null;
      throw error;
    }
  }

  static canParse(...args: unknown[]): boolean {
    return URL.parse(...args) !== null;
  }

  constructor(...args: unknown[]) {
    this.#parts = native("parseUrl", required(args, 1)[0], args[1] === undefined ? null : wellFormed(args[1]));
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#fillParams();
    }
    return this.#params;
  }

  toString(): string {
    return this.#parts.href;
  }

  toJSON(): string {
    return this.#parts.href;
  }

  #change(part: string, value: string): void {
    this.#parts = native("changeUrl", this.#parts.href, part, value);
  }

  #fillParams(): void {
    const params = this.#params;
    if (params) attach(params, this.#parts.search, () => this.#change("search", params.toString()));
  }
}
