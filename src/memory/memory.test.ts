import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openDatabase } from "../log/sqlite.ts";
import { isMemoryFile, MemoryBrowser } from "./browse.ts";
import { format } from "./file.ts";
import { newPath, open, rememberAll, texts, topicModel } from "./fixtures/setup.ts";
import { Memory } from "./index.ts";

test("a record outlasts its object, with its traits and use", async () => {
  const path = newPath();
  const traits = { kind: "skill", importance: 0.9, tags: ["ops"], source: "runbook" };
  const { id } = await open({ path }).remember("Deploy with make ship", traits);
  const later = open({ path });
  expect(await later.recall("how do we deploy?")).toMatchObject([{ id, text: "Deploy with make ship", ...traits }]);
  expect(await later.get(id)).toMatchObject({ uses: 1, owner: "default", shared: false, history: [], links: [] });
  expect(texts(await later.recall("ops"))).toEqual(["Deploy with make ship"]);
});

test("a correction keeps the id and the old text, and only the new text is found", async () => {
  const memory = open();
  const { id } = await memory.remember("Ana lives in Porto");
  expect(await memory.recall("Porto")).toHaveLength(1);
  await memory.update(id, "Ana lives in Lyon");
  expect(await memory.recall("Porto")).toEqual([]);
  expect(await memory.recall("Lyon")).toMatchObject([{ id }]);
  expect((await memory.get(id))?.history).toMatchObject([{ text: "Ana lives in Porto" }]);
});

test("only exactly the same text is a duplicate, and the newer of two close ones comes first", async () => {
  const memory = open();
  const [first, second] = await rememberAll(memory, "The port is 8080", "The port is 8081");
  expect((await memory.recall("port")).map(({ id }) => id)).toEqual([second, first]);
  expect(await memory.remember("The port is 8080", { tags: ["net"] })).toMatchObject({ id: first, tags: ["net"] });
  expect(await memory.list()).toHaveLength(2);
});

test("archiving hides a record and can be undone", async () => {
  const memory = open();
  const [old, current] = await rememberAll(memory, "Use yarn to install", "Use pnpm to install");
  await memory.link(current!, old!, "supersedes");
  expect(texts(await memory.recall("install"))).toEqual(["Use pnpm to install"]);
  expect(await memory.recall("yarn", { archived: true })).toMatchObject([{ archived: "superseded" }, { id: current }]);
  await memory.update(old!, { archived: false });
  expect(await memory.recall("install")).toHaveLength(2);
});

test("forgetting leaves no trace of the text, its history, its terms or its merged copies on disk", async () => {
  const path = newPath();
  const memory = open({ path, embedder: topicModel("a", [/code/]) });
  const filler = Array.from({ length: 60 }, (_, at) => `Crate ${at} is on a shelf`);
  await rememberAll(memory, ...filler.slice(0, 30), "The door code is qzxwvkj");
  const { id } = await memory.remember("The door code is qzxwvkj.");
  await memory.reflect();
  await memory.update(id, "The door code is jjyplmk");
  await rememberAll(memory, ...filler.slice(30));
  const onDisk = () => readdirSync(dirname(path)).map((name) => readFileSync(join(dirname(path), name), "latin1"));
  expect(onDisk().join()).toMatch(/zxwvk/);
  await memory.forget(id);
  expect(
    onDisk()
      .join()
      .match(/zxwvk|jyplm/),
  ).toBeNull();
  expect(await memory.get(id)).toBeUndefined();
  expect(await memory.recall("door code", { archived: true })).not.toContainEqual(expect.objectContaining({ id }));
});

test("owners see their own and shared records, and change only their own", async () => {
  const path = newPath();
  const [ana, bo] = [open({ path, owner: "ana" }), open({ path, owner: "bo" })];
  const shared = await ana.remember("The office closes at six", { shared: true });
  const secret = await ana.remember("The office safe opens with 4411");
  await ana.link(shared.id, secret.id);
  const own = await bo.remember("Leave before it closes");
  await bo.link(own.id, shared.id, "derived_from");

  expect(texts(await bo.recall("office safe")).sort()).toEqual([own.text, shared.text]);
  expect((await bo.get(shared.id))?.links).toEqual([{ from: own.id, relation: "derived_from", to: shared.id }]);
  expect((await ana.get(shared.id))?.links).toEqual([{ from: shared.id, relation: "related", to: secret.id }]);
  expect(await bo.get(secret.id)).toBeUndefined();
  await expect(bo.link(own.id, secret.id)).rejects.toThrow(/There is no record/);
  for (const change of [
    () => bo.update(shared.id, "x"),
    () => bo.forget(shared.id),
    () => bo.link(shared.id, own.id),
    () => bo.link(own.id, shared.id, "supersedes"),
  ]) {
    await expect(change()).rejects.toThrow(/belongs to "ana"/);
  }
});

test("sharing a record does not share what it said before, and can be taken back", async () => {
  const path = newPath();
  const [ana, bo] = [open({ path, owner: "ana" }), open({ path, owner: "bo" })];
  const { id } = await ana.remember("The budget is 90k");
  expect(await bo.recall("budget")).toEqual([]);
  await ana.update(id, { text: "The budget is approved", shared: true });
  expect(await bo.recall("budget")).toHaveLength(1);
  expect((await bo.get(id))?.history).toEqual([]);
  await ana.update(id, { shared: false });
  expect(await bo.recall("budget")).toEqual([]);
});

test("after any changes, a long-lived object finds what a plain model of the file holds", async () => {
  const word = fc.constantFrom("apple", "berry", "cedar");
  const step = fc.record({
    by: fc.nat(1),
    action: fc.constantFrom("remember", "remember", "update", "forget", "archive", "share"),
    pick: fc.nat(),
    word,
    query: word,
    flag: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 40 }), async (steps) => {
    const path = newPath();
    const owners = [open({ path, owner: "0" }), open({ path, owner: "1", embedder: topicModel("a", []) })];
    const model = new Map<string, { by: number; word: string; shared: boolean; archived?: boolean }>();
    for (const [at, { by, action, pick, word, query, flag }] of steps.entries()) {
      const memory = owners[by]!;
      const mine = [...model].filter(([, record]) => record.by === by);
      const [id, record] = mine[pick % mine.length] ?? [];
      if (action === "remember" || !id || !record) {
        model.set((await memory.remember(`${word} ${at}`, { shared: flag })).id, { by, word, shared: flag });
      } else if (action === "forget") await memory.forget(id).then(() => model.delete(id));
      else if (action === "update") await memory.update(id, `${(record.word = word)} ${at}`);
      else if (action === "archive") await memory.update(id, { archived: (record.archived = flag) });
      else await memory.update(id, { shared: (record.shared = flag) });
      for (const [reader, readers] of owners.entries()) {
        const found = (await readers.recall(query, { limit: 99, explain: true })).filter(({ why }) => why?.words);
        const wanted = [...model].filter(([, r]) => r.word === query && !r.archived && (r.shared || r.by === reader));
        expect(found.map(({ id }) => id).sort()).toEqual(wanted.map(([id]) => id).sort());
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 5 });
}, 60_000);

test("bad input is refused with what was expected, and nothing is stored", async () => {
  const memory: any = open();
  await expect(memory.remember("x".repeat(32_001))).rejects.toMatchObject({ code: "limit", message: /32000/ });
  await expect(memory.remember(" ")).rejects.toThrow(/not blank/);
  await expect(memory.remember("x", { importance: 7 })).rejects.toThrow(/from 0 to 1, not 7/);
  await expect(memory.remember("x", { share: true })).rejects.toThrow(/share is not an option.*shared/);
  await expect(memory.recall("x", { limit: -1 })).rejects.toThrow(/limit must be/);
  await expect(memory.link("a", "b", "likes")).rejects.toThrow(/relation must be "supports"/);
  expect(() => new Memory({} as any)).toThrow(/path must be/);
  expect(() => open({ embedder: "openai" as any })).toThrow(/AI SDK embedding model/);
  expect(await memory.list()).toEqual([]);
});

test("a newer or foreign file is refused and left as it is", async () => {
  const [newer, foreign] = [newPath(), newPath()];
  openDatabase(newer, { ...format, migrations: [...format.migrations, "SELECT 1"] }).close();
  writeFileSync(foreign, "my notes");
  await expect(open({ path: newer }).remember("x")).rejects.toThrow(/Upgrade Lacuna/);
  await expect(open({ path: foreign }).remember("x")).rejects.toThrow(/not a Lacuna memory file/);
  expect(readFileSync(foreign, "utf8")).toBe("my notes");
  expect([foreign, newPath()].some(isMemoryFile)).toBe(false);
});

test("a browser sees every owner's records and their graph, and changes nothing", async () => {
  const path = newPath();
  const [ana, bo] = [open({ path, owner: "ana" }), open({ path, owner: "bo" })];
  const a = await ana.remember("Tides turn at noon", { shared: true });
  const [b, c] = await rememberAll(bo, "Sail after noon", "Pack lunch");
  await bo.link(b!, a.id, "derived_from");
  await bo.link(c!, b!, "precedes");
  expect(isMemoryFile(path)).toBe(true);
  const browser = new MemoryBrowser(path);
  expect(browser.owners().map(({ owner, records }) => [owner, records])).toEqual([
    ["ana", 1],
    ["bo", 2],
  ]);
  expect(await browser.search("noon")).toHaveLength(3);
  expect(browser.graph(a.id).links).toHaveLength(2);
  expect(browser.graph(a.id, 2).records.map(({ id, uses }) => [id, uses])).toEqual([
    [a.id, 0],
    [b, 0],
  ]);
  browser.close();
});
