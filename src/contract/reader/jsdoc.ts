import type { Node } from "typescript/ast";
import { combined, subjectOf } from "../limits.ts";
import type { Limits } from "../shape.ts";

export interface Doc {
  /** The prose, with the tags that tell a model something. */
  text: string;
  tags: { name: string; text: string }[];
  limits: Limits;
  /** The constraints on a `@param`'s line or indented below it, by parameter. They are not among `limits`. */
  parameters: ReadonlyMap<string, Limits>;
  /** For each of `limits` that stands below a `@param`, the name of that parameter. */
  lastParameter: ReadonlyMap<string, string>;
}

export const noDoc: Doc = { text: "", tags: [], limits: {}, parameters: new Map(), lastParameter: new Map() };

const shownTags = new Set(["param", "returns", "return", "throws", "example", "default", "deprecated"]);
const proseTags = new Set(["remarks", "description", "summary"]);
const flags = "hidden|confirm|transient|integer|uniqueItems|private|protected|readonly";
const valued = "(?:min|max)(?:imum|Length|Items|Properties)|exclusiveM(?:in|ax)imum|multipleOf|pattern|format";
/** Any tag may start a line. Within a line only known ones count, so that "@alice" and addresses stay prose. */
const tagStart = new RegExp(
  `^[ \\t]*@(?=[a-zA-Z])|[ \\t]@(?=(?:${flags}|${valued}|param|returns?|type|default)(?![\\w@/-]))`,
  "gm",
);

/** The JSDoc just before a node. It is read from the text, since the parser drops one that shares a line with code. */
export function docOf(node: Node | undefined): Doc {
  if (!node) return noDoc;
  const trivia = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
  trivia.lastIndex = node.pos;
  const comments = trivia.exec(node.getSourceFile().text)?.[0].match(/\/\/.*|\/\*[\s\S]*?\*\//g) ?? [];
  const last = comments.findLast((comment) => comment.startsWith("/**"));
  return last && !/@(typedef|callback|import|file|license|module)\b/.test(last) ? parseDoc(last.slice(3, -2)) : noDoc;
}

export function parseDoc(comment: string): Doc {
  const body = comment
    .replace(/\r\n?/g, "\n")
    .replace(/^[ \t]*\* ?/gm, "")
    .replace(/\{@link(?:code|plain)?\s+([^}]*)\}/g, "$1");
  const [first, ...rest] = splitAtTags(body);
  const prose = first?.text ?? "";
  const tags = rest.map(({ text: tag, depth }) => {
    const name = /^\w+/.exec(tag)?.[0] ?? "";
    const text = tag.slice(name.length).trim();
    return { name, depth, text: /^(param|returns?|type)$/.test(name) ? withoutType(text) : text };
  });
  const shown = tags.flatMap(({ name, text }) => {
    if (proseTags.has(name)) return text;
    const says = name === "param" ? /\s/.test(text) : text !== "" || name === "deprecated";
    return shownTags.has(name) && says ? `@${name} ${text}`.trim() : [];
  });
  return { text: [prose.trim(), ...shown].filter(Boolean).join("\n"), tags, ...limitsIn(tags) };
}

function limitsIn(tags: { name: string; text: string; depth: number }[]): Omit<Doc, "text" | "tags"> {
  let limits: Limits = {};
  const parameters = new Map<string, Limits>();
  const lastParameter = new Map<string, string>();
  let above: { name: string; depth: number } | undefined;
  for (const { name, text, depth } of tags) {
    if (/^(param|returns?)$/.test(name)) {
      const parameter = name === "param" ? /[\w$]+/.exec(text)?.[0] : undefined;
      above = parameter === undefined ? undefined : { name: parameter, depth: Number.isFinite(depth) ? depth : 1 };
    }
    if (!subjectOf(name)) continue;
    const limit = { [name]: text.split("\n")[0]?.trim() ?? "" };
    if (above && depth > above.depth) parameters.set(above.name, combined(parameters.get(above.name) ?? {}, limit));
    else {
      limits = combined(limits, limit);
      if (above) lastParameter.set(name, above.name);
    }
  }
  return { limits, parameters, lastParameter };
}

/** Code in backticks is never a tag. A tag's `depth` is its indentation, and infinite if it does not start a line. */
function splitAtTags(body: string): { text: string; depth: number }[] {
  const masked = body.replace(/```[\s\S]*?```|`[^`\n]*`/g, (code) => "x".repeat(code.length));
  const parts: { text: string; depth: number }[] = [];
  let [start, depth] = [0, 0];
  for (const { index, 0: opening } of masked.matchAll(tagStart)) {
    parts.push({ text: body.slice(start, index), depth });
    start = index + opening.length;
    depth = index === 0 || body[index - 1] === "\n" ? opening.length - 1 : Number.POSITIVE_INFINITY;
  }
  return [...parts, { text: body.slice(start), depth }];
}

function withoutType(text: string): string {
  if (!text.startsWith("{")) return text;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === "{") depth++;
    else if (text[index] === "}" && --depth === 0) return text.slice(index + 1).trim();
  }
  return text;
}

export function hasTag(doc: Doc, ...names: string[]): boolean {
  return doc.tags.some((tag) => names.includes(tag.name));
}

export function parameterDoc(doc: Doc, name: string): string {
  for (const tag of doc.tags) {
    const match = tag.name === "param" ? /^\[?([\w$]+)(?:=[^\]]*)?\]?\s+(?:-\s+)?([\s\S]*)/.exec(tag.text) : null;
    if (match?.[1] === name) return match[2] ?? "";
  }
  return "";
}
