import { join } from "node:path";
import fc from "fast-check";
import { Agent, forkSession, Image, openStore, type Store } from "lacuna";
import { scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { noPostgres, postgresUrl } from "../../../test/support/postgres.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { difference } from "../../log/saved.ts";
import { noUsage } from "../../values/usage.ts";
import { Session } from "./session.ts";

const onSqlite = async () => join(tempDir(), "a.db");
const checkpointsIn = async (store: Store, name) =>
  (await store.read(name)).filter(({ type }) => type === "checkpoint") as any[];
const wrapped = (store: Store, own: Partial<Store>): Store => ({
  claim: (name) => store.claim(name),
  read: (...args) => store.read(...args),
  delete: (name) => store.delete(name),
  list: () => store.list(),
  ...own,
});

/** As if another release had written the checkpoints, so that every event is replayed. */
const foreign = (store: Store) =>
  wrapped(store, {
    read: async (...args) =>
      (await store.read(...args)).map((it) => (it.type === "checkpoint" ? { ...it, format: 0 } : it)),
  });

/** Logs one thing that could happen next, as the numbers dictate. */
function happen({ log, ledger, media }: Session, [kind, a, b]: number[] & [number, number, number]) {
  const calls = [...ledger.calls.values()];
  const call = calls[a % calls.length];
  const id = `id${log.seq}`;
  const emit = (event, callId = call?.start.callId ?? "") => log.append(callId, event);
  const usage = { ...noUsage, requests: 1, inputTokens: b % 50 };
  const agent = ["", "/helper"][b % 2] as string;
  if (!call || (kind % 8 === 0 && calls.length < 4)) {
    const identity = [{}, { identity: id }, { identity: id, key: id }][b % 3];
    const parent = a % 2 ? { parentId: call?.start.callId } : {};
    const thread = a % 3 ? id : "chat";
    return emit(
      { type: "call.start", kind: "act", class: "A", method: "m", agent, thread, ...identity, ...parent },
      id,
    );
  }
  const thread = call.start.thread;
  const save = (values, owner) => {
    const rows = values?.get("rows")?.json;
    const edits = rows && { rows: difference(rows, [...rows.slice(b % 2), { id }]) };
    emit({ type: "save", ...owner, ...(edits ? { edits } : { set: { rows: [] } }), about: { [`n${a % 2}`]: b } });
  };
  const attach = () => {
    const hash = `h${b % 9}`;
    if (!media.get(hash))
      emit({ type: "media", hash, part: { type: "media", mediaType: "image/png", data: id, name: hash } });
    return [hash];
  };
  const turn = () => {
    emit({ type: "request", model: "m", seconds: b % 9 });
    const parts = [
      { type: "reasoning", text: id },
      { type: "call", id: `c${b % 2}`, name: "run", input: id },
    ];
    emit({ type: "reply", parts, usage });
  };
  const choices = [
    () => emit({ type: "call.end", usage, saved: { set: { result: id } } }),
    () =>
      emit({ type: "call.end", usage, ...(b % 2 && { error: { code: b % 3 ? "provider" : "error", message: id } }) }),
    () => emit({ type: "call.resume", retry: b % 2 === 0 }),
    () => emit({ type: "prefix", system: id, model: "m", acts: true }),
    () => emit({ type: "task", text: id, media: attach(), ...(b % 2 && { schema: { title: id } }) }),
    () => emit({ type: "state", name: `s${b % 2}`, text: id }),
    () => emit({ type: "message", id: `m${b % 20}`, text: id, agent }, b % 3 ? "" : undefined),
    turn,
    turn,
    () => emit({ type: "cell.start", id: `c${b % 2}`, code: id }),
    () => emit({ type: "cell.end", id: `c${b % 2}`, status: "ok", output: id, media: attach() }),
    () => emit({ type: b % 2 ? "job.start" : "job.end", id: b % 5, name: id, status: "done", text: id }),
    () => emit({ type: "approval.pending", id: `p${b % 4}`, method: "m", args: id, argsHash: id, agent, thread }),
    () => emit({ type: "approval.verdict", id: `p${b % 4}`, approved: true }),
    () => emit({ type: "approval.end", id: `p${b % 4}`, call: id, thread, status: "done", text: id }),
    () => emit({ type: "collapse", thread, from: b % log.seq, to: log.seq, summary: id }),
    () => save(ledger.fields.get(agent), { agent }),
    () => save(call.variables, {}),
    () => emit({ type: "say", text: "x".repeat(b % 40_000) }),
  ];
  return choices[kind % choices.length]?.();
}

/** What the rest of the agent can learn from a session, taken apart from how a checkpoint is made. */
async function known(store: Store, name: string) {
  const session = new Session(store, name);
  await session.log.refresh();
  const { ledger, threads, media } = session;
  const starts = (await store.read(name)).filter(({ type }) => type === "call.start") as any[];
  const { byIdentity: _, finished: __, ...rest } = ledger;
  const facts = {
    seq: session.log.seq,
    ledger: [rest, ledger.lastJob, ledger.usage(""), ledger.usage("/helper"), ledger.takeMessages(() => true)],
    found: (await Promise.all(starts.map(({ callId }) => session.findCall(callId)))).map((it) => [it?.start, it?.end]),
    threads: starts.map((start) => {
      const history = threads.of({ ...start, thread: start.thread });
      if (!history) return undefined;
      // What is held back shows in the next request.
      history.apply({ type: "reply", seq: 1e6, parts: [{ type: "reasoning", text: "?" }], usage: noUsage } as any);
      const before = [{ ...history }, history.steps.length, history.hasMedia, history.shown("s0"), history.unseen()];
      const copy = structuredClone(before);
      history.apply({ type: "request", seq: 1e6 } as any);
      const parts = history.prompt().messages.flatMap((it): any[] => (it.role === "user" ? it.parts : []));
      const seqs = parts.filter(({ type }) => type === "media").map((part) => media.seqOf(part));
      const routed = threads.of({ type: "note", callId: start.callId } as any) !== undefined;
      return structuredClone([copy, history.prompt(), history.steps, seqs, routed]);
    }),
  };
  return JSON.parse(JSON.stringify(facts, (_, it) => (it instanceof Map || it instanceof Set ? [...it] : it)));
}

test("opening from a checkpoint gives what a full replay gives, across restarts, replicas, kills and forks", async () => {
  const store = await openStore(await onSqlite());
  const number = fc.noBias(fc.nat(1e6));
  const visit = fc.tuple(number, fc.array(fc.tuple(number, number, number), { minLength: 10, maxLength: 60 }));
  const killedBeforeCheckpoint = wrapped(store, {
    claim: async (name) => {
      const claim = await store.claim(name);
      const append = (events) =>
        events[0].type === "checkpoint" ? Promise.reject(new Error("Killed.")) : claim.append(events);
      return { append, release: claim.release };
    },
  });
  const chains: number[] = [];
  let runs = 0;
  const property = fc.asyncProperty(fc.array(visit, { minLength: 20, maxLength: 30 }), number, async (visits, cut) => {
    const name = `s${runs++}`;
    const replicas = [new Session(store, name), new Session(store, name)];
    for (const [who, steps] of visits) {
      if (who % 3 === 0) replicas[who % 2] = new Session(who % 5 ? store : killedBeforeCheckpoint, name);
      const session = replicas[who % 2] as Session;
      await session.log.hold(() => {
        for (const step of steps) happen(session, step);
      });
    }
    const checkpoints = await checkpointsIn(store, name);
    chains.push(...checkpoints.map(({ after }) => after.length));
    await forkSession(store, name, checkpoints[cut % checkpoints.length].seq + (cut % 2) - 1, `${name} fork`);
    for (const one of [name, `${name} fork`]) expect(await known(store, one)).toEqual(await known(foreign(store), one));
  });
  await fc.assert(property, { seed: 17, numRuns: 12, endOnFailure: true });
  expect(chains.filter((length) => length === 0).length).toBeGreaterThan(runs);
  expect(Math.max(...chains)).toBeGreaterThan(1);
});

class Desk extends Agent {
  count = 0;

  /** Answer. */
  answer(n: number, key?: string): Promise<number> {
    return this.act({ n }, { key });
  }

  /** Look. */
  look(picture?: Image): Promise<number> {
    return this.act({ picture }, { thread: "chat" });
  }
}

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const counting = () => scripted(() => `finish(++this.count) // ${"padding ".repeat(200)}`);

describe.each([["SQLite", onSqlite] as const, ...(noPostgres ? [] : [["PostgreSQL", postgresUrl] as const])])(
  "a long session on %s",
  (_, place) => {
    test("reopens from its end with its keys, message ids and pictures, and shows no checkpoint", async () => {
      const store = await openStore(await place());
      const heard: string[] = [];
      const first = new Desk({ store, session: "s", model: counting(), onEvent: ({ type }) => void heard.push(type) });
      await first.send("Once.", { id: "m1" });
      await first.look(new Image(Buffer.from(png, "base64")));
      for (let n = 0; n < 80; n++) await first.answer(n, `k${n}`);
      const [checkpoint] = await checkpointsIn(store, "s");
      expect(heard).not.toContain("checkpoint");
      expect(await first.events.get(checkpoint.seq)).toBeUndefined();
      expect(await first.events.find({ type: "checkpoint" as any })).toEqual([]);

      let read = 0;
      const watched = wrapped(store, {
        read: async (...args) => {
          const events = await store.read(...args);
          read += events.length;
          return events;
        },
      });
      const model = counting();
      const second = new Desk({ store: watched, session: "s", model });
      await second.send("Twice.", { id: "m1" });
      expect(await second.look()).toBe(82);
      expect(JSON.stringify(model.requests)).toContain(png);
      expect(JSON.stringify(model.requests)).not.toContain("Twice.");
      expect(await second.answer(3, "k3")).toBe(5);
      await expect(second.answer(4, "k3")).rejects.toMatchObject({ code: "conflict" });
      expect(model.requests).toHaveLength(1);
      expect(read).toBeLessThan((await store.read("s")).length / 3);
      expect(await first.answer(0)).toBe(83);

      await store.delete("s");
      expect(await new Desk({ store, session: "s", model }).answer(3, "k3")).toBe(1);
      expect(await second.answer(3, "k3")).toBe(1);
    });
  },
);
