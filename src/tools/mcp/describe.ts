import type { Tool } from "@modelcontextprotocol/client";
import { head } from "../../values/text.ts";
import { ranked } from "../rank.ts";
import { comment, typeOf } from "./types.ts";

/** A tool under its name as a method. */
export interface Method {
  name: string;
  tool: Tool;
}

/** What the prompt holds of a server. With its class, that stays under 1,500 tokens. */
const inPrompt = { chars: 4800, tokens: 1150 };
/** What fits in a cell's output. */
const inCell = { chars: 9000, tokens: Infinity };

type Room = typeof inPrompt;

/** A high estimate: names split into more tokens than prose does. */
function fits(text: string, room: Room): boolean {
  if (text.length > room.chars) return false;
  return (text.match(/[_ ]?[A-Z]?[a-z]{1,8}|\d{1,3}|\S/g)?.length ?? 0) <= room.tokens;
}

export function signature({ name, tool }: Method, style: "check" | "short" | "full"): string {
  const { inputSchema, outputSchema } = tool;
  const optional = !inputSchema.required?.some(
    (key) => !Object.hasOwn(Object(inputSchema.properties?.[key]), "default"),
  );
  // Without a schema the result is nearly always text, but a cell that expects media must not be refused.
  const declared = outputSchema ? typeOf(outputSchema, style === "full") : style === "check" ? "any" : "string";
  const result = outputSchema && style === "check" ? `(${declared}) & { $content?: any; value?: any }` : declared;
  const input = typeOf(inputSchema, style === "full");
  const takesNone =
    style !== "check" && ["{}", "Record<string, any>"].includes(input) && !inputSchema.additionalProperties;
  return `${name}(${takesNone ? "" : `args${optional ? "?" : ""}: ${input}`}): Promise<${result}>;`;
}

const summary = ({ tool }: Method): string =>
  head((tool.description ?? tool.title ?? "").trim().split(/(?<=\.)\s|[\n\r]/)[0] ?? "", 120);

const brief = (method: Method): string => `${signature(method, "short")} // ${summary(method)}`;

export function full(method: Method): string {
  return `${comment(head(method.tool.description ?? method.tool.title ?? "", 4000))}\n${signature(method, "full")}`.trim();
}

/** The most detail that fits. */
function listing(intro: string, methods: readonly Method[], room: Room): string {
  for (const form of [full, brief, (method: Method) => `${method.name}: ${summary(method)}`]) {
    const text = [intro, ...methods.map(form)].join("\n");
    if (fits(text, room)) return text;
  }
  let text = `${intro}\n`;
  for (const [index, { name }] of methods.entries()) {
    if (!fits(text + name, room)) return `${text}and ${methods.length - index} more`;
    text += `${name} `;
  }
  return text.trimEnd();
}

export function block(field: string, instructions: string, methods: readonly Method[]): string {
  const intro = `${methods.length} more methods. doc(this.${field}.name) gives one's arguments.`;
  const start =
    instructions &&
    `\n${head(instructions.replace(/\s+/g, " "), 300)}${instructions.length > 300 ? `… See doc(this.${field}).` : ""}`;
  return listing(intro + start, methods, inPrompt);
}

export function manual(instructions: string, methods: readonly Method[]): string {
  const intro = `${head(instructions, 3000)}\nFor more on a method, use doc on it, or findTools("words").`;
  return listing(intro.trim(), methods, inCell);
}

/** The best matches, in full. */
export function find(query: string, methods: readonly Method[]): string {
  const found = ranked(query, methods, ({ name, tool }) => [name, tool.description ?? ""]);
  const best = found.slice(0, 8);
  return listing(`${best.length} of ${found.length} matching methods:`, best, inCell);
}
