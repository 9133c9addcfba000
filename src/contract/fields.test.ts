import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { expect, test } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { build } from "./build.ts";
import { parseBuilt } from "./built.ts";
import { DescribedClass } from "./describe.ts";
import { Agent, contract } from "./fixtures/agent.ts";
import { Vault } from "./fixtures/vault.ts";
import type { LoadedClass } from "./index.ts";
import { reachable } from "./shape.ts";

const LIMIT = 60 * 1000;
const defaults = { tags: ["a"] };
let next = 0;

enum Level {
  Low,
  High,
}

class Tally {
  count = 0;
  private seen = new Set<string>();
  #cache = 1;
}

class Receipt {
  /** @minimum 0 */
  cents = 0;
  private cardNumber = "4242";
  constructor(readonly id: string) {}
}

class Base extends Agent {
  inherited = "base";
  overridden = 1;
  protected note?: string;
}

class Desk extends Base {
  override overridden = 2;
  nothing?: string;
  late!: string;
  text = `a${LIMIT}b`;
  sum = -LIMIT / 2 + 1_000;
  big = 10n;
  far = Number.POSITIVE_INFINITY;
  level = Level.High;
  nested = { to: 1, self: [null, true, { LIMIT }] } as const;
  readonly ids = new Set(["a", "b", "a"]);
  prices = new Map<string, number[]>([["a", [1]]]);
  since = new Date("2020-01-02");
  pattern = /a+/gi;
  tally = new Tally();
  twice = this.overridden * 2;
  inConstructor: string[];
  private receipts: Receipt[] = [];
  private tokens: Record<string, number> = {};
  private command?: Command;
  /** The scratch pad. @transient */
  pad = "";
  #count = 0;
  #rows = new Map<string, string[]>();
  #fixed = [3, 1];
  #ready = false;

  region = process.env.REGION?.toLowerCase() ?? "eu";
  port = Number(process.env.PORT ?? 80);
  tags = [...defaults.tags];
  folder = join("a", "b");
  url = new URL("https://example.com");
  hook = (): number => this.#count++;

  id = randomUUID();
  at = new Date();
  stamp = `${Date.now()}`;
  roll = Math.random();
  serial = next++;
  filled: string[] = [];
  seeded = 0;

  greeting: string;
  maybe = "no";
  viaLocal: string;
  viaMethod = "";

  constructor(
    private readonly key: string,
    options: { name?: string } = {},
  ) {
    super();
    this.inConstructor = ["x"];
    this.filled.push("a");
    this.#seed();
    this.greeting = `Hello ${this.key}`;
    if (options.name) this.maybe = "yes";
    const { name = "" } = options;
    this.viaLocal = name;
    this.rename(name);
  }

  #seed(): void {
    this.seeded = 1;
    this.#ready = true;
  }

  rename(name: string): void {
    this.viaMethod = name;
    const rows = this.#rows.get(name) ?? [];
    rows.push(this.#fixed.slice().sort().join());
  }

  go(): Promise<void> {
    return this.act();
  }
}

async function factsOf(agent: { go(): Promise<void> }, instance: object = agent) {
  const loaded = (await contract(agent.go())).agent as LoadedClass;
  return Object.fromEntries(loaded.fieldsOf(instance)?.map((facts) => [facts.name, facts]) ?? []);
}

const where = (facts: Awaited<ReturnType<typeof factsOf>>, holds: (one: (typeof facts)[string]) => boolean) =>
  Object.values(facts)
    .filter(holds)
    .map(({ name }) => name)
    .join(" ");

test("each field's first value is traced to where it comes from", async () => {
  const facts = await factsOf(new Desk("k"));
  const starting = (start: string) => where(facts, (one) => one.start === start);
  expect(starting("given")).toBe("region port tags folder url hook");
  expect(starting("computed")).toBe("#ready id at stamp roll serial filled seeded");
  expect(starting("argument")).toBe("key #rows greeting maybe viaLocal viaMethod");
  expect(where(facts, (one) => one.hidden)).toBe("note key receipts tokens command #count #rows #fixed #ready");
  expect(where(facts, (one) => one.readonly)).toBe("key ids");
  expect(where(facts, (one) => one.transient)).toBe("pad");
  expect(where(facts, (one) => one.isAssigned)).toBe("#count #rows viaMethod");
});

test("a constant is told from any other value", async () => {
  const desk = new Desk("k");
  const facts = await factsOf(desk);
  const written = () => where(facts, ({ name, isInitial }) => name[0] !== "#" && !isInitial(Reflect.get(desk, name)));
  expect(written()).toBe("");
  desk.nothing = "";
  desk.ids.add("c");
  desk.prices.get("a")?.push(2);
  desk.since.setFullYear(2021);
  Reflect.get(desk.tally, "seen").add("a");
  desk.inConstructor.pop();
  expect(written()).toBe("nothing ids prices since tally inConstructor");
});

test("handing over `this` leaves no field constant", async () => {
  class Assigned extends Agent {
    role = "guest";
    id = randomUUID();
    constructor(options: object) {
      super();
      Object.assign(this, options);
    }
    go = (): Promise<void> => this.act();
  }
  class Lent extends Agent {
    helper = Object.keys(this);
    role = "guest";
    go = (): Promise<void> => this.act();
  }
  expect(await factsOf(new Assigned({}))).toMatchObject({ role: { start: "argument" }, id: { start: "argument" } });
  expect((await factsOf(new Lent())).role?.start).toBe("computed");
});

test("saved values are checked inside instances, and hidden ones are not quoted", async () => {
  const facts = await factsOf(new Desk("k"));
  const broken = Object.assign(new Receipt("a"), { cents: -7, cardNumber: 4242 });
  expect(facts.receipts?.problems([new Receipt("a")])).toEqual([]);
  expect(facts.receipts?.problems([broken, {}]).join("\n")).toMatchInlineSnapshot(`
    "this.receipts[0].cents: expected at least 0, got a hidden number
    this.receipts[0].cardNumber: expected string, got a hidden number
    this.receipts[1]: expected an instance of Receipt, got a hidden object"
  `);
  expect(facts.tokens?.problems({ "sk-1": "sk-2" }).join()).toMatchInlineSnapshot(
    `"this.tokens["…"]: expected number, got a hidden string"`,
  );
  expect(facts.tally?.problems(Object.assign(new Tally(), { count: "x", seen: ["secret"] }))).toMatchInlineSnapshot(`
    [
      "this.tally.count: expected number, got "x"",
      "this.tally.seen: expected Set<string>, got a hidden array",
    ]
  `);
  expect([facts.late?.problems(undefined), facts.sum?.problems(Number.NaN)]).toEqual([[], []]);
});

test("a class that only a hidden field leads to is known to saving alone", async () => {
  const vault = new Vault();
  const { agent, shapes } = await contract(vault.go());
  const entry = Reflect.get(vault, "entries")[0];
  expect(Object.keys(await factsOf(vault, entry))).toEqual(["amount"]);
  expect(reachable(shapes.all).map(({ name }) => name)).not.toContain("Entry");
  expect([agent.doc("Entry"), agent.doc(entry), agent.membersOf(entry)]).toEqual([undefined, undefined, undefined]);
  expect(await factsOf(vault, new (class Stranger {})())).toEqual({});
  expect((await contract(new Desk("k").go())).agent.declarations).not.toMatch(/transient|Receipt/);
});

test("a type's hash follows its values, and not its comments or the agent's name", async () => {
  class One extends Agent {
    same: { a: number; b?: One }[] = [];
    private deep: { a: { b: number } }[] = [];
    bounded: { /** @minimum 0 */ a: number }[] = [];
    go = (): Promise<void> => this.act();
  }
  class Two extends Agent {
    /** Documented. */
    same: { b?: Two /** So is this. */; a: number }[] = [];
    private deep: { a: { b: string } }[] = [];
    bounded: { /** @minimum 1 */ a: number }[] = [];
    go = (): Promise<void> => this.act();
  }
  const [one, two] = [await factsOf(new One()), await factsOf(new Two())];
  expect(where(one, ({ name, typeHash }) => typeHash !== two[name]?.typeHash)).toBe("deep bounded");
});

test("plain JavaScript declares fields by assigning them", async () => {
  const { Till } = await import(String("./fixtures/till.js"));
  const facts = await factsOf(new Till("k"));
  expect(Object.values(facts).map(({ name, start, hidden, transient }) => [name, start, hidden, transient])).toEqual([
    ["#open", "constant", true, false],
    ["key", "argument", true, false],
    ["sales", "constant", false, false],
    ["user", "constant", false, true],
    ["last", "constant", false, false],
  ]);
  expect(facts.sales?.problems(["1"])).toEqual(['this.sales[0]: expected number, got "1"']);
  expect(where(facts, (one) => one.isAssigned)).toBe("#open sales last");
});

test("a built contract has the same facts and no path of this machine's, and an older one has none", async () => {
  const out = join(tempDir(), "contracts.json");
  const root = join(import.meta.dirname, "../..");
  await build({ root, paths: ["src/contract/fixtures/vault.ts"], out });
  const text = readFileSync(out, "utf8");
  expect(JSON.stringify(JSON.parse(text).definitions)).not.toContain(root);
  const unit = parseBuilt(text, out).units.find(({ file }) => file.endsWith("vault.ts"))!;
  const { classes: _, ...older } = unit;
  const vault = new Vault();
  const factsIn = (one: typeof unit) =>
    new DescribedClass(Vault.prototype, [{ unit: one, agent: unit.agents[0]! }]).fieldsOf(vault);
  expect(JSON.stringify(factsIn(unit))).toBe(JSON.stringify(Object.values(await factsOf(vault))));
  expect(factsIn(unit)?.[0]?.isInitial(Reflect.get(vault, "entries"))).toBe(true);
  expect(factsIn(unit)?.[0]?.isInitial([])).toBe(false);
  expect(factsIn(older)).toBeUndefined();
});
