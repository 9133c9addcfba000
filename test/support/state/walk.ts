// Takes two replicas of an application through random steps, and compares them with the reference after each.
import { AsyncResource } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { LacunaError, openStore, restore, type Store } from "lacuna";
import { scripted } from "lacuna/testing";
import { expect } from "vitest";
import { Desk, Line, StrictDesk, TidyDesk } from "../../fixtures/state/desks.ts";
import { type MortalStore, mortal } from "./mortal.ts";
import { Instance, type Name, type Release, releases, Session, type State, type Write, writes } from "./reference.ts";

const orderWrites: Write[] = ["addLine", "dropLine", "reverse", "raise", "alias", "throughAlias"];
// Aliases take several writes to go wrong, so they get more of them.
const write = fc.constantFrom(...(Object.keys(writes) as Write[]), ...orderWrites, "addLine", "alias");
const rarely = <T>(value: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });
const step = <K extends string, T>(kind: K, weight: number, parts: { [P in keyof T]: fc.Arbitrary<T[P]> }) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), at: fc.nat(1), ...parts } as never) as fc.Arbitrary<
    { kind: K; at: number } & T
  >,
});

const anyStep = fc.oneof(
  step("restart", 4, {
    isKilled: fc.boolean(),
    release: fc.constantFrom(...(Object.keys(releases) as Release[])),
    plan: rarely(fc.constantFrom("pro", "saved")),
    restores: fc.boolean(),
  }),
  step("restore", 2, {}),
  step("write", 8, { write }),
  step("call", 8, {
    cells: fc.array(fc.array(write, { minLength: 1, maxLength: 3 }), { maxLength: 3 }),
    key: fc.option(fc.constantFrom("a", "b", "c"), { nil: undefined, freq: 2 }),
    event: rarely(fc.constantFrom("kill in a cell", "kill after a cell", "overlap", "other values")),
  }),
  step("spoil", 1, {}),
);

type Step = typeof anyStep extends fc.Arbitrary<infer T> ? T : never;
type Of<K> = Extract<Step, { kind: K }>;

const desks = { Desk, StrictDesk, TidyDesk };

interface Replica {
  agent: InstanceType<(typeof desks)[Release]>;
  store: MortalStore;
  reference: Instance;
  /** What its model does for each request. */
  turns: (() => string | Promise<string>)[];
}

function stateOf(agent: any): State {
  const { count, lines, favourite, prices, refunded, credit, role, plan, id, nonce, apiKey, limit, tags } = agent;
  for (const line of [...lines, ...(favourite ? [favourite] : [])]) expect(line).toBeInstanceOf(Line);
  const rest = { count, prices, refunded, credit, role, plan, id, nonce, apiKey, limit, tags };
  return structuredClone({ ...rest, order: { lines, favourite }, notes: agent.clerk.notes });
}

/** Spells out what deep equality overlooks: aliases, and the order of a map or a set. */
const exact = (state: State) => ({
  ...state,
  alias: state.order.lines.indexOf(state.order.favourite as never),
  orders: [[...state.prices], [...state.refunded], [...state.tags]],
});

class Walk {
  readonly #name = randomUUID();
  readonly #session = new Session();
  readonly #replicas: (Replica | undefined)[] = [];
  readonly #keys = new Map<string, { ticket: number; result?: number }>();
  #n = 0;

  constructor(
    readonly store: Store,
    readonly sandbox: boolean,
    readonly met: Set<string>,
  ) {}

  async run(steps: Step[]): Promise<void> {
    try {
      for (const step of steps) {
        await this.#take(step);
        for (const replica of this.#replicas) if (replica) this.#compare(replica);
      }
      for (const at of [0, 1]) await this.#stop(at, false);
      const last = this.#start(0, "Desk", "basic");
      await this.#sync(0, () => restore(last.agent));
      this.#compare(last);
      expect(JSON.stringify(await this.store.read(this.#name))).not.toMatch(/sk-secret/);
    } finally {
      for (const at of [0, 1]) await this.#kill(at);
    }
  }

  #compare({ agent, reference }: Replica): void {
    expect(exact(stateOf(agent))).toEqual(exact(reference.state));
  }

  async #take(step: Step): Promise<unknown> {
    const { at } = step;
    if (step.kind === "restart") {
      await this.#stop(at, step.isKilled);
      const plan = step.plan === "saved" ? this.#session.fields.get("plan")?.value : step.plan;
      const { agent } = this.#start(at, step.release, String(plan ?? "basic"));
      return step.restores && this.#sync(at, () => restore(agent));
    }
    const replica = this.#replicas[at] ?? this.#start(at, "Desk", "basic");
    const { agent, reference } = replica;
    if (step.kind === "restore") return this.#sync(at, () => restore(agent));
    if (step.kind === "call") return this.#call(replica, step);
    if (step.kind === "write") {
      // Only a constant initialiser can show an early write.
      if (!reference.isOpen && (step.write === "plan" || step.write === "id")) return undefined;
      if (!this.#isDecided(at, step.write, reference.behind())) return undefined;
      const n = ++this.#n;
      writes[step.write][1](reference.state, n);
      return new Function("n", writes[step.write][0]).call(agent, n);
    }
    if (!(await this.#sync(at, () => restore(agent)))) return undefined;
    agent.extra = [Symbol("unsavable")];
    await this.#fails("unsavable", agent.work(++this.#n, {}), ["invalid"], /extra/);
    return this.#kill(at);
  }

  /** The rules do not say what becomes of an alias when two instances change its two fields at once. */
  #isDecided(at: number, write: Write, behind: Name[] = []): boolean {
    const elsewhere = this.#replicas[1 - at]?.reference.unsaved() ?? [];
    return !orderWrites.includes(write) || ![...behind, ...elsewhere].includes("order");
  }

  #start(at: number, release: Release, plan: string): Replica {
    const store = mortal(this.store);
    const turns: Replica["turns"] = [];
    const model = scripted(() => turns.shift()?.() ?? new Error("The model was not to be asked."));
    const own = { plan, apiKey: `sk-secret-${++this.#n}` };
    const options = { store, session: this.#name, model, sandbox: this.sandbox };
    const agent = new desks[release](options, { ...own, crash: () => void store.kill() });
    const reference = new Instance(this.#session, release, { ...own, id: agent.id, nonce: stateOf(agent).nonce });
    this.#replicas[at] = { agent, store, reference, turns };
    return this.#replicas[at];
  }

  async #kill(at: number): Promise<void> {
    const replica = this.#replicas[at];
    this.#replicas[at] = undefined;
    await replica?.store.kill();
    // This only frees what the process held, and may fail as its store is gone.
    await replica?.agent[Symbol.asyncDispose]().catch(() => {});
  }

  async #stop(at: number, isKilled: boolean): Promise<void> {
    const replica = this.#replicas[at];
    if (!replica || isKilled) return this.#kill(at);
    const dispose = () => replica.agent[Symbol.asyncDispose]();
    if (!replica.reference.isOpen || replica.reference.unsaved().length === 0) await dispose();
    else if (await this.#isRefused(replica, dispose)) this.met.add("refused disposal");
    else {
      await dispose();
      replica.reference.sync();
      this.met.add("saved by disposal");
    }
    return this.#kill(at);
  }

  async #fails(what: string, work: Promise<unknown>, codes: string[], names: RegExp): Promise<void> {
    const error = await work.then(
      () => `no error for: ${what}`,
      (thrown) => thrown,
    );
    expect(error).toBeInstanceOf(LacunaError);
    expect(codes, error.message).toContain(error.code);
    expect(error.message).toMatch(names);
    this.met.add(what);
  }

  /** If the reference sees an obstacle, checks that `act` fails for it. */
  async #isRefused({ reference }: Replica, act: () => Promise<unknown>): Promise<boolean> {
    const found = Object.entries(reference.obstacles()).filter(([, names]) => names.length > 0);
    const [first] = found;
    if (!first) return false;
    const codes = found.map(([kind]) => (kind === "early" || kind === "misfit" ? "invalid" : "conflict"));
    const names = found.flatMap(([, some]) => some).join("|");
    await this.#fails(first[0], act(), codes, new RegExp(`\\.(${names.replace("order", "lines|favourite")})\\b`));
    return true;
  }

  /** Opens the session by `act`. After a refusal, does what the error says. False if that takes a new instance. */
  async #sync(at: number, act: () => Promise<unknown>): Promise<boolean> {
    const replica = this.#replicas[at] as Replica;
    const { agent, reference } = replica;
    const { early, misfit, newArgument, clashes } = reference.obstacles();
    const needsMigration = misfit.length + newArgument.length > 0;
    if (!(await this.#isRefused(replica, act))) await act();
    else if (early.length > 0 || (needsMigration && clashes.length > 0)) {
      await this.#kill(at);
      return false;
    } else {
      const tags = (saved: any) => (Array.isArray(agent.tags) ? [...saved] : new Set<string>(saved));
      await restore(agent, needsMigration ? { migrate: { tags, plan: (saved: any) => saved } as never } : {});
    }
    reference.sync();
    return true;
  }

  async #call(replica: Replica, { at, cells, key, event }: Of<"call">): Promise<unknown> {
    const { agent, reference, store, turns } = replica;
    const known = key === undefined ? undefined : this.#keys.get(key);
    const record = known ?? { ticket: ++this.#n };
    const call = (ticket = record.ticket) => agent.work(ticket, key === undefined ? {} : { key });
    const isBlocked = Object.values(reference.obstacles()).flat().length > 0;
    const isRepeat = known?.result !== undefined || (known && event === "other values");
    if (isBlocked || (isRepeat && reference.unsaved().length > 0)) {
      if (!(await this.#sync(at, isRepeat ? () => restore(agent) : call))) return undefined;
    }
    if (isRepeat) {
      if (event === "other values") await this.#fails("reused key", call(-1), ["conflict"], /key/);
      else expect(await call()).toBe(known.result);
      this.met.add("stored result");
      // A stored result shows the fields as its call left them, which must not take the session back.
      if (cells.length === 1) return this.#sync(at, () => restore(agent));
      if (cells.length > 1) return this.#call(replica, { kind: "call", at, cells, key: undefined, event });
      await agent[Symbol.asyncDispose]();
      return this.#kill(at);
    }
    if (known) this.met.add("resumed call");
    if (key !== undefined) this.#keys.set(key, record);
    reference.sync();
    const other = this.#replicas[1 - at];
    const overlaps = event === "overlap" && other?.reference.isOpen;
    let refusal: Promise<unknown> | undefined;
    // Made from inside the running call, it would be a subagent's.
    const intrude = AsyncResource.bind(() => other?.agent.work(++this.#n, {}));
    for (const cell of cells) {
      const code = cell
        .filter((name) => this.#isDecided(at, name))
        .map((name) => {
          const n = ++this.#n;
          writes[name][1](reference.state, n);
          return `{ const n = ${n}; ${writes[name][0]}; }`;
        });
      reference.save();
      turns.push(() => `${code.join("\n")} 0`);
    }
    turns.push(async () => {
      refusal = overlaps ? intrude() : undefined;
      await refusal?.catch(() => {});
      if (event === "kill after a cell") await store.kill();
      return event === "kill in a cell" ? "this.count = -1; this.grant(1); this.crash()" : "finish(this.count)";
    });
    if (event?.startsWith("kill")) {
      await expect(call()).rejects.toThrow();
      expect([store.isDead, turns.length]).toEqual([true, 0]);
      this.met.add(event);
      return this.#kill(at);
    }
    record.result = await call();
    expect(record.result).toBe(reference.state.count);
    return refusal && this.#fails("busy", refusal, ["busy"], /./);
  }
}

/** What a long enough run comes across, so that a change to the steps cannot empty it unseen. */
const situations = [
  ...["early", "misfit", "newArgument", "clashes", "unsavable", "busy", "reused key", "stored result"],
  ...["resumed call", "kill in a cell", "kill after a cell", "saved by disposal"],
];

/** Walks that once failed, which every run takes first. */
const regressions: Step[][] = [
  [
    { kind: "restart", at: 0, isKilled: false, release: "Desk", plan: "pro", restores: false },
    { kind: "call", at: 0, cells: [["plan"]], key: "a", event: undefined },
    { kind: "call", at: 1, cells: [], key: "a", event: undefined },
  ],
  [
    { kind: "restore", at: 0 },
    { kind: "call", at: 1, cells: [["grant"]], key: undefined, event: undefined },
    { kind: "call", at: 1, cells: [["count"]], key: "a", event: undefined },
    { kind: "call", at: 0, cells: [["limit"]], key: "a", event: undefined },
  ],
];

export async function walkAtRandom(where: string, options: { seed: number; numRuns: number; sandbox?: boolean }) {
  const { sandbox = false, ...runs } = options;
  const [store, met] = [await openStore(where), new Set<string>()];
  const steps = fc.array(anyStep, { maxLength: 40, size: "max" });
  await fc.assert(
    fc.asyncProperty(steps, (some) => new Walk(store, sandbox, met).run(some)),
    { ...runs, examples: regressions.map((some): [Step[]] => [some]), unbiased: true, includeErrorInReport: true },
  );
  expect(situations.filter((one) => !met.has(one))).toEqual([]);
}
