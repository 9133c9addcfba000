// The arguments of an approval that waits: as data for the approver, and against the method as it is by then.
import { Checks, explore, Refusal } from "../../contract/typing/checks.ts";
import { Typing } from "../../contract/typing/typing.ts";
import type { EventOf } from "../../log/events.ts";
import type { MembersOf } from "../../values/declared.ts";
import { fingerprint } from "../../values/fingerprint.ts";
import type { Image } from "../../values/media.ts";
import type { Json } from "../../values/message.ts";
import { preview } from "../../values/preview.ts";
import { apparentKindOf, bytesOf, isObject, visibleEntries } from "../../values/walk.ts";
import type { Invocation } from "../control/frame.ts";
import { type Fields, isService } from "./fields.ts";

type Fit = EventOf<"approval.pending">["fit"];

/** What the model may see of a value, as JSON. */
export function dataOf(value: unknown, membersOf: MembersOf, above: readonly object[] = []): Json {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value as Json;
  if (!isObject(value)) return String(value);
  if (above.includes(value)) return "[Circular]";
  const inner = (key: string | number | undefined, held: unknown): Json => {
    membersOf.follow?.(value, key, held);
    return dataOf(held, membersOf, [...above, value]);
  };
  switch (apparentKindOf(value)) {
    case "array":
    case "set":
      return Array.from(value as Iterable<unknown>, (item, at) => inner(at, item));
    case "map":
      return Array.from(value as Map<unknown, unknown>, ([key, item], at) => [inner(undefined, key), inner(at, item)]);
    case "date":
    case "url":
      return (value as Date | URL).toJSON();
    case "bytes":
    case "buffer":
      return Buffer.from(bytesOf(value)).toString("base64");
    case "image":
      return Buffer.from((value as Image).bytes).toString("base64");
    case "object":
    case "instance": {
      const entries = visibleEntries(value, membersOf).filter(([, held]) => held !== undefined);
      return Object.fromEntries(entries.map(([key, held]) => [key, inner(key, held)]));
    }
    default:
      return preview(value, { membersOf });
  }
}

/** Types for an invocation outside any call. Every process comes to the same ones, until the source changes. */
export function typingFor(fields: Fields, { target }: Invocation): Typing {
  const typing = fields.typing() ?? new Typing(fields.membersOf);
  for (const [name, value] of fields.visible()) typing.follow(fields.agent, name, value);
  if (!typing.claimsOf(target)) typing.claim(target);
  return typing;
}

/** Undefined for a method that no type declares, such as an MCP server's. */
export function fitOf(typing: Typing, { target, name, args }: Invocation): Fit {
  const given = args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
  const parameters = new Checks(typing, {}).bind(target, name, given);
  if (!parameters) return undefined;
  explore(given, typing);
  return { parameters, hash: fingerprint(given, { membersOf: typing.membersOf, isService }) };
}

/**
 * Why the arguments no longer mean what was approved, if they do not. Types alone cannot tell: `from` and `to` may have
 * changed places, or an optional `dryRun` may be gone.
 */
export function misfitOf(fields: Fields, invocation: Invocation, then: Fit): string | undefined {
  const { target, name, args } = invocation;
  if (typeof Reflect.get(target, name) !== "function") return "the method is gone";
  try {
    new Checks(typingFor(fields, invocation), { this: fields.agent }).call(target, name, args);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.message.replace(/^.*? was (not called|refused): |\.$/g, "");
  }
  const now = fitOf(typingFor(fields, invocation), invocation);
  if (!then) return now?.parameters.includes("") ? "it takes fewer arguments" : undefined;
  if (!now) return "the method is no longer visible";
  const [before, after] = [then, now].map(({ parameters }) => parameters.map((one) => one || "nothing").join(", "));
  if (before !== after) return `the arguments were for (${before}), and would now be for (${after})`;
  return then.hash === now.hash ? undefined : "its types declare other properties of the arguments";
}
