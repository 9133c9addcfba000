import { preview } from "../values/preview.ts";
import { visibleEntries } from "../values/walk.ts";
import type { Host } from "./attach.ts";
import type { Core } from "./core.ts";
import { currentCall, currentFrame, outside, withOptions } from "./frame.ts";
import { ask } from "./start.ts";

export function hostOf(core: Core, field: string): Host {
  return {
    agent: core.agent,
    field,
    lookup: (path) => lookup(core, path),
    signal: () => (currentCall() ? currentFrame().signal : undefined),
    ask: (prompt, values, { schema, signal } = {}) => {
      const { forced = {} } = currentFrame();
      const model = core.options.model ?? core.lastModel;
      return outside(() => withOptions(forced, () => ask(core, prompt, values, { schema, signal, model })));
    },
  };
}

function lookup({ agent, membersOf }: Core, path: string): string | undefined {
  let value: unknown = agent;
  for (const name of path.replace(/^this\./, "").match(/[^.[\]"']+/g) ?? [""]) {
    if (typeof value !== "object" || value === null) return undefined;
    const entries =
      value instanceof Map
        ? value
        : new Map(Array.isArray(value) ? element(value, name) : visibleEntries(value, membersOf));
    if (!entries.has(name)) return undefined;
    value = entries.get(name);
  }
  return preview(value, { membersOf, chars: 500 });
}

function element(list: unknown[], name: string): [string, unknown][] {
  return Object.hasOwn(list, name) ? [[name, Object.getOwnPropertyDescriptor(list, name)?.value]] : [];
}
