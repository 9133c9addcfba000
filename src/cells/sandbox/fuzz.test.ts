import fc from "fast-check";
import { expect, test } from "vitest";
import type { MembersOf } from "../../values/declared.ts";
import type { Channel } from "./channel.ts";
import { Sandbox } from "./executor.ts";
import { Bank, fields, membersOf, scopeOf, secret } from "./fixtures/host.ts";

const key = fc.constantFrom(
  ..."key wipe wiped token password name limit constructor prototype __proto__ __defineGetter__ toString call".split(
    " ",
  ),
  ..."rows user driver byName groups bytes bump pick stamp update fail stream length 0 4294967294".split(" "),
  ..."push splice get set map then iterator".split(" "),
);
const handle = fc.oneof({ weight: 3, arbitrary: fc.constant(1) }, fc.integer({ min: 1, max: 14 })).map((id) => [id]);
const madeId = fc.integer({ min: -300, max: 0 });
const tags = "object array map set date bytes function promise error regexp url blob signal iterator kept bigint";
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    handle,
    key,
    fc.constantFrom(null, true, 0, 1, -1, 2 ** 32, [], [-1], {}),
    fc.tuple(fc.constant("method"), fc.constant(1), key),
    fc.tuple(fc.constant("function"), madeId, fc.constantFrom("sync", "async", "listener")),
    fc.tuple(fc.constant("object"), madeId, fc.constant(0), key, tie("value")),
    fc
      .tuple(fc.constantFrom(...tags.split(" ")), madeId, fc.array(tie("value"), { maxLength: 4 }))
      .map(([tag, id, rest]) => [tag, id, ...rest]),
  ),
}));
const values = fc.array(value, { maxLength: 3 });
const patches = fc.option(fc.array(fc.tuple(madeId, values, values), { maxLength: 1 }), { freq: 2 });
const others =
  "poll sync row rows page outline apply await contents say doc show ask settle return release write transform locate compiled finish outcome variables";
const request = (operations: string, args: fc.Arbitrary<unknown[]>) =>
  fc.tuple(fc.constantFrom(...operations.split(" ")), fc.nat(3), args, patches).map((parts) => JSON.stringify(parts));
const onMember = request(
  "get has set delete call iterate",
  fc.tuple(handle, key, fc.array(value, { maxLength: 1 })).map(([target, name, rest]) => [target, name, ...rest]),
);
const line = fc.oneof(
  { weight: 12, arbitrary: onMember },
  { weight: 6, arbitrary: request(others, values) },
  fc.json(),
  fc.tuple(onMember, fc.nat(40)).map(([text, length]) => text.slice(0, length)),
);

/** Plays a child that sends these lines. Whenever it is ended, another takes its place. */
async function converse(lines: string[], visible: MembersOf) {
  const bank = new Bank();
  const heard: string[] = [];
  let say: ((line: string) => void) | undefined;
  const connect = async (): Promise<Channel> => ({
    listen(onLine) {
      say = onLine;
    },
    send: (text) => void heard.push(text),
    ring() {},
    receive: () => lines.shift(),
    async close() {
      say = undefined;
    },
  });
  const setup = {
    connect,
    keepCompiled: () => heard.push(secret),
    memoryMb: 8,
    hasFetch: false,
    guard() {},
    awaits: () => undefined,
  };
  const sandbox = new Sandbox(scopeOf(bank, { membersOf: visible }), setup);
  while (lines.length > 0) {
    if (!say) {
      await sandbox.start();
      sandbox.run("");
      // Hands out the ids from 1 up.
      do say!(await '["poll",0,[],null]');
      while (!heard.at(-1)!.includes('"run"'));
      say!('["rows",0,[1,1],null]');
    }
    const before = heard.length;
    say?.(lines.shift() ?? "");
    // Each question is answered, or ends the child.
    expect(heard.length > before || !say).toBe(true);
    await null;
  }
  await sandbox.close();
  return { bank, heard: heard.join("\n") };
}

const prototypes = () =>
  [Object, Array, Function, Map, Bank].flatMap(({ prototype }) =>
    Reflect.ownKeys(prototype).map((name) => [name, Object.getOwnPropertyDescriptor(prototype, name)]),
  );

const staysShut = (visible: MembersOf) =>
  fc.asyncProperty(fc.array(line, { minLength: 20, maxLength: 40 }), async (lines) => {
    const { bank, heard } = await converse([...lines], visible);
    expect(heard.includes(secret)).toBe(false);
    expect([bank.key, bank.wiped, bank.limit, Object.getPrototypeOf(bank)]).toEqual([secret, false, 5, Bank.prototype]);
    expect(Object.hasOwn(bank, "bump")).toBe(false);
    expect(Array.isArray(bank.rows) ? bank.rows.length : 0).toBeLessThan(1e6);
  });

test("no sequence of messages throws in the host, reveals what is hidden or changes what is fixed", async () => {
  const before = prototypes();
  await fc.assert(staysShut(membersOf), { seed: 4, numRuns: Number(process.env.LACUNA_FUZZ_RUNS ?? 400) });
  expect(prototypes()).toEqual(before);
});

test("the same messages do find a member that is wrongly left open", async () => {
  const leaky: MembersOf = (object) =>
    object instanceof Bank ? [...fields("limit"), ...(membersOf(object) ?? [])] : membersOf(object);
  expect((await fc.check(staysShut(leaky), { seed: 4, numRuns: 400, endOnFailure: true })).failed).toBe(true);
});
