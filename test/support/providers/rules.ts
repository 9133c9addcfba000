// Rules that several APIs share.
import { createHash } from "node:crypto";

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  /** A tool call reads `name({"json":"arguments"})`, and media reads `[image/png]`. */
  text: string;
  /** An assistant's calls, or the one call that a tool message answers. */
  ids: string[];
}

export class Violation extends Error {}

export function must(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Violation(message);
}

/** A request's blocks in order, each known by a hash of itself and all before it. Cache markers do not count. */
export class Prefix {
  readonly blocks: { hash: string; tokens: number; marked: boolean }[] = [];
  /** Whether the API caches only at markers, as Claude does. */
  needsMarkers = false;

  add(role: string, block: any): void {
    const { cache_control, prompt_cache_breakpoint: _, ...content } = block;
    const text = JSON.stringify(content);
    const last = this.blocks.at(-1);
    const hash = createHash("sha1").update(`${last?.hash}${role}${text}`).digest("base64url");
    this.blocks.push({
      hash,
      tokens: (last?.tokens ?? 0) + Math.ceil(text.length / 4),
      marked: Boolean(cache_control),
    });
  }

  /** A signature that holds only for this text after exactly these blocks. It needs no state, so it outlives a server. */
  sign(text: string): string {
    return signText(`${this.blocks.at(-1)?.hash}${text}`);
  }

  checkMarkers(): void {
    const count = this.blocks.filter((block) => block.marked).length;
    must(count <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${count}.`);
  }

  /** Reads from and writes to a prompt cache, with no minimum size and no expiry. */
  useCache(cache: Set<string>): { input: number; cached: number; written: number } {
    const { blocks, needsMarkers } = this;
    const ends = needsMarkers ? blocks.flatMap((block, at) => (block.marked ? [at] : [])) : [blocks.length - 1];
    const hits = ends.map((end) =>
      blocks.slice(needsMarkers ? Math.max(0, end - 20) : 0, end + 1).findLast(({ hash }) => cache.has(hash)),
    );
    const cached = Math.max(0, ...hits.map((hit) => hit?.tokens ?? 0));
    for (const end of ends) cache.add(blocks[end]!.hash);
    const written = needsMarkers ? (blocks[ends.at(-1) ?? -1]?.tokens ?? 0) - cached : 0;
    return { input: blocks.at(-1)?.tokens ?? 0, cached, written };
  }
}

export function signText(text: string): string {
  return createHash("sha1").update(text).digest("base64url");
}

/** Each call has one result, before anything else is said, and no id is used twice. */
export function checkPairs(messages: SeenMessage[]): void {
  const used = new Set<string>();
  const open = new Set<string>();
  for (const { role, ids } of messages) {
    if (role === "tool") {
      must(open.delete(ids[0]!), `The result for ${ids[0]} answers no open tool call.`);
      continue;
    }
    must(open.size === 0, `No result was found for tool call ${[...open]}.`);
    for (const id of ids) {
      must(id && !used.has(id), `Tool call ids must be unique and not empty: "${id}".`);
      used.add(id);
      open.add(id);
    }
  }
  must(open.size === 0, `No result was found for tool call ${[...open]}.`);
  must(messages.length > 0 && messages.at(-1)?.role !== "assistant", "The conversation must end with a user message.");
}

/** Adds to the last message if the role is the same, since one API's message is several items in another. */
export function say(messages: SeenMessage[], role: "user" | "assistant", text: string, id?: string): void {
  const last = messages.at(-1);
  const ids = id === undefined ? [] : [id];
  if (last?.role !== role) messages.push({ role, text, ids });
  else Object.assign(last, { text: `${last.text}\n${text}`, ids: [...last.ids, ...ids] });
}

export function checkUnicode(value: unknown): void {
  if (typeof value === "string") must(value.isWellFormed(), "The request body is not valid JSON: lone surrogate.");
  else if (typeof value === "object" && value !== null)
    for (const entry of Object.entries(value).flat()) checkUnicode(entry);
}

/** Calls `check` on a schema and on each schema within it. */
export function walk(schema: any, check: (node: any) => void): void {
  check(schema);
  const maps = [schema.properties, schema.$defs, schema.definitions].flatMap((map) => Object.values(map ?? {}));
  for (const child of [...maps, schema.items, schema.anyOf].flat()) if (child !== undefined) walk(child, check);
}

export function onlyKeys(object: object, allowed: string, where: string): void {
  const names = allowed.split(" ");
  for (const key of Object.keys(object)) must(names.includes(key), `${where}: '${key}' is not permitted.`);
}

/** OpenAI's strict mode. */
export function checkStrict(schema: any): void {
  must(schema.type === "object", "Invalid schema: the root must be of type object.");
  walk(schema, (node) => {
    must(node.type || node.anyOf || node.$ref, "Invalid schema: each schema must have a 'type' key.");
    const limits = "pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";
    const shape = "type description title properties required additionalProperties items anyOf enum const";
    onlyKeys(node, node.$ref ? "$ref" : `${shape} ${limits} $defs definitions $schema`, "Invalid schema");
    must(node.type !== "array" || node.items, "Invalid schema: array schema missing items.");
    if (node.type !== "object") return;
    must(node.additionalProperties === false, "Invalid schema: 'additionalProperties' is required to be false.");
    const missing = Object.keys(node.properties ?? {}).filter((name) => !node.required?.includes(name));
    must(
      missing.length === 0,
      `Invalid schema: 'required' must include every key in properties. Missing '${missing}'.`,
    );
  });
}

/** A text in two pieces, as a stream would send it. */
export function halves(text: string): string[] {
  return [text.slice(0, text.length >> 1), text.slice(text.length >> 1)].filter(Boolean);
}

export function mediaOf(dataUrl: string): string {
  return `[${/^data:([^;]+);base64,/.exec(dataUrl)?.[1]}]`;
}

/** What every hosted search finds. */
export const found = { url: "https://example.com/found", title: "Found" };
