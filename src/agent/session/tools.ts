// A record of AI SDK tools on a field. It is exchanged for one whose tools are functions, which cells call as methods.
// Each function has its tool's properties too, so the developer's code and the SDK go on using it as a tool.
import { types } from "node:util";
import { dataOf } from "../../values/data.ts";
import { LacunaError } from "../../values/errors.ts";
import { isTool, type SdkTool, type ToolContext } from "../../values/tools.ts";
import { isObject, isPlain, own } from "../../values/walk.ts";
import { currentFrame } from "../control/frame.ts";
import { type Attachment, attach } from "./attachments.ts";

const isCellsOwnCode = (): boolean => currentFrame().cell !== undefined && !currentFrame().inMethod;

/** Under this key a method holds itself, which shows through the proxies that watch it. */
const toolBehind: unique symbol = Symbol("tool");
const toolsOfMethods = new WeakMap<object, SdkTool>();

/** Whether a value is one of the functions that stand for tools, as a record that was spread from `Tools` holds. */
const isToolMethod = (value: unknown): boolean => typeof value === "function" && toolBehind in value;

const otherRecords = new WeakSet<object>();

export function isToolRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null || otherRecords.has(value)) return false;
  if (types.isProxy(value) || !isPlain(value)) return false;
  const held = Object.keys(value).map((name) => own(value, name));
  if (held.some((one) => isTool(one) || isToolMethod(one))) return true;
  // A small one may still be filled with tools, and is cheap to look through again.
  if (held.length > 100) otherRecords.add(value);
  return false;
}

export class Tools {
  readonly #tools = new Map<string, SdkTool>();

  constructor(record: Record<string, unknown>) {
    Object.assign(this, record);
    this.#adopt();
  }

  /** Makes a method of each tool that has been put here. */
  #adopt(): void {
    for (const name of this.#tools.keys()) if (typeof own(this, name) !== "function") this.#tools.delete(name);
    for (const [name, tool] of Object.entries(this)) {
      if (isTool(tool) && tool.execute) Reflect.set(this, name, this.#methodOf(name, tool));
      else if (isObject(tool) && toolBehind in tool) Reflect.set(this, name, this.#own(name, tool));
    }
  }

  /** A method that was spread from another agent's record would ask for approval in that one's name. */
  #own(name: string, method: { [toolBehind]: unknown }): unknown {
    const tool = toolsOfMethods.get(method[toolBehind] as object) as SdkTool;
    return this.#tools.get(name) === tool ? method : this.#methodOf(name, tool);
  }

  #methodOf(name: string, tool: SdkTool): unknown {
    this.#tools.set(name, tool);
    const method = async (input?: unknown): Promise<unknown> => {
      // The input is copied before anything is awaited, so that what is checked is what is approved and run.
      const json = dataOf(input === undefined ? {} : input, currentFrame().cell?.typing.membersOf ?? (() => undefined));
      return (await import("./tool-calls.ts")).callTool(tool, { target: this, name, args: [json] });
    };
    // An inline cell can read any property, so for it this is the method again.
    const execute = (input: unknown, context: ToolContext): unknown =>
      isCellsOwnCode()
        ? Reflect.apply(own(this, name) as typeof method, this, [input])
        : tool.execute?.(input, context);
    const properties = { ...Object.getOwnPropertyDescriptors({ ...tool, execute }), [toolBehind]: { value: method } };
    toolsOfMethods.set(method, tool);
    return Object.defineProperties(method, properties);
  }

  [attach]({ field }: { field: string }): Attachment {
    let shown: string | undefined;
    return {
      declare: async () => {
        this.#adopt();
        const [stray] = Object.entries(this).find(([name, held]) => held && !this.#tools.has(name)) ?? [];
        if (stray) {
          const message = `${field}.${stray} is no tool with an \`execute\`, so a cell could not call it. Leave it out of the record.`;
          throw new LacunaError("invalid", message);
        }
        const { declared, block } = await (await import("./tool-calls.ts")).describeTools(field, this.#tools);
        shown = block;
        return declared;
      },
      context: () => shown,
    };
  }
}

const sealed = new WeakSet<object>();

/** For inline cells: a tool that is in no record on a field has no check in front of it, so they may not run it. */
export function sealStrayTool(tool: object): void {
  if (!isTool(tool) || !tool.execute || sealed.has(tool)) return;
  sealed.add(tool);
  const apply = (execute: () => unknown, self: unknown, args: unknown[]): unknown => {
    if (isCellsOwnCode())
      throw new TypeError("A cell can call only the tools in a record on one of the agent's fields.");
    return Reflect.apply(execute, self, args);
  };
  Reflect.set(tool, "execute", new Proxy(tool.execute as () => unknown, { apply }));
}
