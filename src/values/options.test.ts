import { expect, it } from "vitest";
import { z } from "zod";
import { sandboxOption } from "../cells/sandbox/options.ts";
import { settingsOptions } from "../models/settings.ts";
import { amount, callback, checkOptions, objectWith, optionsOf, text } from "./options.ts";

const layer = optionsOf({ request: callback, cell: callback });
const schema = optionsOf({
  sandbox: sandboxOption,
  settings: settingsOptions,
  limits: optionsOf({ turns: amount, cellSeconds: amount }),
  middleware: z.union([layer, z.array(layer)]),
  store: z.union([text, objectWith(["get"], "a store")]),
  mounts: z.array(optionsOf({ from: text, to: text }, ["from"])),
  env: z.record(z.string().regex(/^\w+$/, "a word"), z.string()),
});

it.each<[unknown, string]>([
  [{ sandboxed: true }, "sandboxed is not an option. Did you mean sandbox?"],
  [{ limits: { maxTurns: 1 } }, "limits.maxTurns is not an option. Did you mean turns?"],
  [{ limits: { money: 1 } }, "limits.money is not an option. The options are: turns, cellSeconds."],
  [{ sandbox: { raed: [] } }, "sandbox.raed is not an option. Did you mean read?"],
  [{ middleware: [{}, { requets() {} }] }, "middleware[1].requets is not an option. Did you mean request?"],
  [{ middleware: { cel() {} } }, "middleware.cel is not an option. Did you mean cell?"],
  [{ sandbox: "yes" }, "sandbox must be true or false, or an object."],
  [{ sandbox: { read: "." } }, "sandbox.read must be a list, not a string."],
  [{ sandbox: { network: "none" } }, 'sandbox.network must be "off" or "open", or a list.'],
  [{ sandbox: { memoryMb: 0 } }, "sandbox.memoryMb must be at least 1, not 0."],
  [{ settings: { reasoning: "max" } }, 'settings.reasoning must be "none", "low", "medium" or "high".'],
  [{ limits: { turns: Number.NaN } }, "limits.turns must be a number of 0 or more, not NaN."],
  [{ store: 5 }, "store must be a string, or a store, not 5."],
  [{ store: "" }, "store must be a non-empty string."],
  [{ mounts: [{ to: "/a" }] }, "mounts[0].from must be a string, and is missing."],
  [{ env: { "A B": "" } }, "The name env.A B must be a word."],
  [null, "It must be an object, not null."],
])("%j is refused in plain words", (options, message) => {
  expect(() => checkOptions(schema, options, "new Desk")).toThrow(
    expect.objectContaining({ code: "invalid", message: `new Desk: ${message}` }),
  );
});

it.each(["postgres://me:hunter2@db/x", `sk-hunter2-${"a".repeat(32)}`])("%s is never printed", (secret) => {
  const misplaced = [
    secret,
    { [secret]: 1 },
    { limits: { turns: secret } },
    { env: { [secret]: "" } },
    { sandbox: { network: [`${secret}/`] } },
    { settings: { reasoning: secret } },
  ];
  for (const options of misplaced) {
    expect(() => checkOptions(schema, options, "x")).toThrow(
      expect.objectContaining({ code: "invalid", message: expect.not.stringContaining("hunter2") }),
    );
  }
});

it("the user's objects pass by identity, and Infinity is an amount", () => {
  const given = Object.freeze({ store: new Map(), middleware: { cell() {} }, limits: { turns: Infinity } });
  const checked = checkOptions(schema, given, "x");
  expect(checked).toEqual(given);
  expect(checked.store).toBe(given.store);
  expect(checked.middleware.cell).toBe(given.middleware.cell);
});
