import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { scripted } from "../../testing/index.ts";
import { newPath, open, rememberAll, texts, topicModel } from "../fixtures/setup.ts";

test("without a model, duplicates merge into the newer with their tags and links, and corrections stay", async () => {
  const memory = open();
  const old = await memory.remember("The staging server is called Juniper", { tags: ["ops"], importance: 0.9 });
  const [other, twin] = await rememberAll(memory, "Ask Bo for access", "The staging server is called Juniper.");
  await memory.link(other!, old.id, "refines");
  await rememberAll(memory, "The freezer must stay at 5 degrees", "The freezer must stay at -5 degrees");
  expect(await memory.reflect()).toMatchObject({ merged: 1, linked: 1, settled: 0, requests: 0 });
  expect(await memory.get(twin!)).toMatchObject({ tags: ["ops"], importance: 0.9 });
  expect((await memory.get(twin!))?.links).toContainEqual({ from: other, relation: "refines", to: twin });
  expect(await memory.recall("freezer")).toHaveLength(2);

  await memory.update(old.id, { archived: false });
  await memory.update(twin!, "The staging server is called Juniper");
  expect(await memory.reflect()).toMatchObject({ reviewed: 1, merged: 0 });
});

test("the newer of two records that are said to contradict ranks first, and both stay", async () => {
  const path = newPath();
  const theirs = await open({ path, owner: "bo" }).remember("Lunch is at two", { shared: true });
  const memory = open({ path });
  const [old, current] = await rememberAll(memory, "We ship on Mondays", "We ship on Thursdays from now on");
  await memory.link(old!, current!, "contradicts");
  await memory.link((await memory.remember("Lunch is at two.", { shared: true })).id, theirs.id, "contradicts");
  expect(await memory.reflect()).toMatchObject({ archived: 0 });
  expect(await memory.recall("ship")).toMatchObject([{ id: current }, { id: old, contradictedBy: { id: current } }]);
  expect(await memory.get(theirs.id)).not.toHaveProperty("contradictedBy");
});

test("a private copy does not take a shared record away from others", async () => {
  const path = newPath();
  const memory = open({ path });
  await memory.remember("The wifi is called harbour", { shared: true });
  await memory.remember("The wifi is called harbour");
  await memory.reflect();
  expect(await open({ path, owner: "bo" }).recall("wifi")).toHaveLength(1);
});

test("a model marks a contradiction, also for records that share only meaning", async () => {
  const memory = open({ embedder: topicModel("a", [/Porto|moved/]) });
  await rememberAll(memory, "Ana lives in Porto", "She moved to Lyon");
  await memory.reflect();
  const model = scripted({
    value: [
      { pair: 1, verdict: "replaces" },
      { pair: 9, verdict: "same" },
    ],
  });
  expect(await memory.reflect({ model })).toMatchObject({ settled: 1, requests: 1 });
  expect(await memory.list()).toMatchObject([{}, { contradictedBy: { text: "She moved to Lyon" } }]);
  expect(await memory.reflect({ model })).toMatchObject({ reviewed: 0, requests: 0 });
});

test("a record that is corrected while the model thinks is not marked", async () => {
  const memory = open();
  const [old] = await rememberAll(memory, "The team meeting is on Monday", "The team meeting is on Friday");
  const model = scripted(async () => {
    await memory.update(old!, "The team lunch is on Monday");
    return { value: [{ pair: 1, verdict: "replaces" }] };
  });
  expect(await memory.reflect({ model })).toMatchObject({ settled: 0, requests: 1 });
  expect(await memory.list()).toHaveLength(2);
});

test("episodes are distilled once into insights that name them, and go when one is forgotten", async () => {
  const memory = open();
  const ids = [];
  for (const text of ["Friday's deploy failed", "A rollback spoiled the weekend", "Lunch came late"]) {
    ids.push((await memory.remember(text, { kind: "episode" })).id);
  }
  const model = scripted({
    value: [
      { lesson: "Never release before days off.", episodes: [1, 2] },
      { lesson: "Unfounded", episodes: [8] },
    ],
  });
  expect(await memory.reflect({ model })).toMatchObject({ insights: 1, requests: 1 });
  const [insight] = await memory.list({ kind: "insight" });
  expect(await memory.get(insight!.id)).toMatchObject({
    source: "reflection",
    shared: false,
    links: ids.slice(0, 2).map((to) => ({ relation: "derived_from", to })),
  });
  expect(await memory.reflect({ model })).toMatchObject({ requests: 0 });
  await memory.forget(ids[0]!);
  expect(await memory.list({ kind: "insight", archived: true })).toEqual([]);
});

test("whatever the age, the model and the embedder, only a true duplicate leaves recall", async () => {
  onTestFinished(() => void vi.useRealTimers());
  const fact = fc.tuple(
    fc.constantFrom("No, ", "No ", "The ", "A "),
    fc.constantFrom("Ana", "ana", "Anna"),
    fc.constantFrom(" has a limit of 10", " has a limit of -10", " has a limit of 1,0"),
    fc.constantFrom(" MB", " Mb", " MB?"),
  );
  const said = fc.record({
    fact: fact.map((parts) => parts.join("")),
    again: fc.boolean(),
    kind: fc.constantFrom("info", "scratch", "note"),
    tag: fc.constantFrom("a", "b"),
    days: fc.constantFrom(0, 2, 100, 4000),
  });
  const verdict = fc.constantFrom("same", "replaces", undefined);
  let merged = 0;
  const property = fc.asyncProperty(
    fc.array(said, { minLength: 4 }),
    verdict,
    fc.boolean(),
    async (all, verdict, embeds) => {
      const memory = open(embeds ? { embedder: topicModel("a", [/limit/]) } : {});
      const today = vi.getRealSystemTime();
      for (const { fact, again, kind, tag, days } of all) {
        vi.setSystemTime(today - days * 86_400_000);
        await memory.remember(fact, { kind, tags: [tag], importance: 0 });
        if (again) await memory.remember(`${fact}.`, { kind });
      }
      vi.useRealTimers();
      const value = Array.from({ length: 40 }, (_, at) => ({ pair: at + 1, verdict }));
      merged += (await memory.reflect(verdict && { model: scripted(...Array(10).fill({ value })) })).merged;
      for (const { fact, kind, tag } of all) {
        const found = texts(await memory.recall(fact, { kind, tag, limit: 100 }));
        expect(found.map((text) => text.replace(/\.$/, ""))).toContain(fact);
      }
      await memory.close();
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 15 });
  expect(merged).toBeGreaterThan(10);
});

test("going back to a superseded record brings it back", async () => {
  const memory = open();
  const [porto, lyon] = await rememberAll(memory, "Ana lives in Porto", "Ana lives in Lyon");
  await memory.link(lyon!, porto!, "supersedes");
  await memory.link(porto!, lyon!, "supersedes");
  expect(texts(await memory.recall("Ana"))).toEqual(["Ana lives in Porto"]);
});

test("an interrupted reflection is taken up where it stopped, and compares few pairs", async () => {
  const memory = open();
  await rememberAll(memory, ...Array.from({ length: 60 }, (_, at) => `Crate ${at} is on the top shelf`));
  const stop = new AbortController();
  const model = scripted(() => {
    if (model.requests.length === 2) stop.abort();
    return { value: [] };
  });
  expect(await memory.reflect({ model, signal: stop.signal })).toMatchObject({ interrupted: true, reviewed: 10 });
  const rest = await memory.reflect();
  expect(rest).toMatchObject({ interrupted: false, reviewed: 50 });
  expect(rest.compared).toBeLessThanOrEqual(50 * 8);
});

test("when the model fails, the rules still apply and its questions wait", async () => {
  const memory = open();
  await rememberAll(memory, "Bo sails", "Bo sails.", "The team meeting is on Monday", "The team meeting is on Friday");
  await expect(memory.reflect({ model: scripted(new Error("out of credit")) })).rejects.toThrow(/out of credit/);
  expect(await memory.list()).toHaveLength(3);
  const model = scripted({ value: [{ pair: 1, verdict: "replaces" }] });
  expect(await memory.reflect({ model })).toMatchObject({ settled: 1 });
});
