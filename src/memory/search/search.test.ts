import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { MemoryFile } from "../file.ts";
import { newPath, open, rememberAll, texts, topicModel } from "../fixtures/setup.ts";
import { importLines } from "../transfer.ts";
import { passages } from "./passages.ts";
import { top } from "./rank.ts";

const cases = [
  ["서울", "저는 서울에서 살고 있습니다"],
  ["고양이는 뭐야", "내 고양이 이름은 나비입니다"],
  ["我喜欢喝什么茶？", "用户最喜欢喝乌龙茶"],
  ["猫", "我养了一只猫"],
  ["ラーメン", "昨日ラーメンを食べました"],
  ["cafe zurich", "The Café is in Zürich"],
  ["Straße ŁÓDŹ", "strasse in lodz"],
  ["МОСКВА", "Офис: Москва"],
  ["get_user_by_id", "Call getUserById first"],
  ["retries", "Set MAX_RETRIES to taste"],
  ["A-1001", "Order A-1001 leaks"],
  ["A-1002", "Order A-1002 is late"],
  ["c++", "She writes C++"],
  ["C#", "He writes C#"],
  ["v2.10.3", "Pinned at v2.10.3"],
  ["what happened on 8 May?", "2023-05-08 the boiler failed"],
  ["any allergies?", "Allergic to nuts"],
  ["what did we buy?", "Bought a lamp"],
  ['"kettle" AND (NOT -x* OR ^y):{z} NEAR/2 \'', "The kettle is blue"],
  ["🎉", "Shipped 🎉"],
  ["the who", "Fan of The Who"],
];

test("scripts, accents, identifiers, dates and punctuation are found", async () => {
  const memory = open();
  await rememberAll(memory, ...cases.map(([, text]) => text!));
  for (const [query, text] of cases) expect([query, (await memory.recall(query!))[0]?.text]).toEqual([query, text]);
  for (const query of ["", "?!*", "zebra", "what is the zebra?"]) expect(await memory.recall(query)).toEqual([]);
});

test("any text is a query, and any record with a letter is found by its own text", async () => {
  const memory = open();
  const property = fc.asyncProperty(
    fc.string({ unit: "binary" }),
    fc.string({ unit: "grapheme" }),
    async (noise, text) => {
      await memory.recall(`${noise}\ud800`);
      fc.pre(/[\p{Lu}\p{Ll}]/u.test(text) && !text.includes("\0"));
      const { id } = await memory.remember(text);
      expect((await memory.recall(text, { limit: 200 })).map((record) => record.id)).toContain(id);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

test("passages are bounded and lose no word", () => {
  const text = fc
    .array(fc.constantFrom("word", " ", ". ", "\n", "😀", "。"), { size: "medium" })
    .map((all) => all.join(""));
  const property = fc.property(text, (whole) => {
    const pieces = passages(whole, 21);
    expect(pieces.every((piece) => piece.length <= 21 && piece.isWellFormed())).toBe(true);
    expect(pieces.join("").replace(/\s/g, "")).toBe(whole.replace(/\s/g, ""));
  });
  fc.assert(property, { seed: 3 });
});

test("importance and recency order equal matches, and the parts add up to the score", async () => {
  const memory = open();
  onTestFinished(() => void vi.useRealTimers());
  await memory.remember("Parking note one", { importance: 1 });
  await memory.remember("Parking note two");
  vi.setSystemTime(Date.now() - 200 * 86_400_000);
  await memory.remember("Parking note six");
  vi.useRealTimers();
  const found = await memory.recall("parking", { explain: true });
  expect(texts(found)).toEqual(["Parking note one", "Parking note two", "Parking note six"]);
  for (const { score, why } of found) expect(Object.values(why!).reduce((a, b) => a + b)).toBeCloseTo(score!, 3);
});

test("after corrections, an object that has searched before scores as a new one does", async () => {
  const path = newPath();
  const memory = open({ path });
  const [first, second] = await rememberAll(memory, "tea tea and milk", "coffee, black", "tea or coffee", "milk");
  const scores = async (one: typeof memory) =>
    (await one.recall("tea coffee milk")).map(({ text, score }) => [text, score]);
  await scores(memory);
  await memory.update(first!, "coffee coffee coffee and milk");
  await memory.update(second!, "tea, tea");
  await memory.remember("more milk, milk");
  expect(await scores(memory)).toEqual(await scores(open({ path })));
});

test("recall takes one hop along links, and no more", async () => {
  const memory = open();
  const [a, b, c] = await rememberAll(memory, "The build is slow", "Antivirus scans each file", "Ask Bo for help");
  await memory.link(b!, a!, "causes");
  await memory.link(c!, b!);
  expect((await memory.recall("build")).map(({ id }) => id)).toEqual([a, b]);
});

test("a reply is found through the turn that it answers, and by its speaker", async () => {
  const memory = open();
  const chatter = Array.from({ length: 12 }, (_, at) => `[3 May] ${at % 2 ? "Ana: Fine" : "Bo: Good, Ana"}, ${at}`);
  await rememberAll(memory, ...chatter.slice(0, 6), "[3 May] Bo: Which instrument is it you play?");
  await rememberAll(memory, "[3 May] Ana: The oboe, since school.", ...chatter.slice(6));
  expect(texts(await memory.recall("What instrument does Ana play?", { limit: 2 }))).toContain(
    "[3 May] Ana: The oboe, since school.",
  );
  expect((await memory.recall("Ana", { limit: 5 })).every(({ text }) => text.includes("Ana:"))).toBe(true);
});

test("kind and tag narrow a search before its limit applies", async () => {
  const memory = open();
  await memory.remember("Renew the lease some time before the end of the year", { kind: "todo", tags: ["flat"] });
  await rememberAll(memory, ...Array.from({ length: 60 }, (_, at) => `lease ${at}`));
  expect(await memory.recall("lease", { kind: "todo", limit: 1 })).toMatchObject([{ kind: "todo" }]);
  expect(await memory.list({ tag: "flat" })).toHaveLength(1);
});

test.each([0, 2])("an embedder finds by meaning and leaves out the unrelated, with a floor of %d", async (floor) => {
  const memory = open({ embedder: topicModel("a", [/dog|puppy/, /tea|drink/], floor) });
  await rememberAll(memory, "Rex is my dog", "I take green tea");
  expect(texts(await memory.recall("puppy"))).toEqual(["Rex is my dog"]);
});

test("changing the embedder re-indexes once, as does changing its dimensions", async () => {
  const path = newPath();
  await rememberAll(open({ path }), "Rex is my dog", "I take green tea");
  const first = async (model: any) => (await open({ path, embedder: model }).recall("puppy"))[0]?.text;
  expect(await first(topicModel("a", [/dog|puppy/]))).toBe("Rex is my dog");
  expect(await first(topicModel("b", [/tea|puppy/]))).toBe("I take green tea");
  expect(await first(topicModel("b", [/x/, /dog|puppy/, /q/]))).toBe("Rex is my dog");
  const again = topicModel("a", [/dog|puppy/]);
  await first(again);
  expect(again.seen).toEqual(["puppy"]);
});

test("while the embedder is down nothing is lost, and words are searched", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const embedder = topicModel("a", [/dog|puppy/]);
  const memory = open({ embedder });
  embedder.down = true;
  await memory.remember("Rex is my dog");
  expect(await memory.recall("dog")).toHaveLength(1);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("503 overloaded")]]);
  embedder.down = false;
  expect(await memory.recall("puppy")).toHaveLength(1);
});

test("of two long records with the same words, the one that has them together comes first", async () => {
  const memory = open();
  const filler = "and so on ".repeat(12);
  const [together] = await rememberAll(memory, `${filler} red kettle ${filler}`, `red ${filler}${filler} kettle`);
  expect((await memory.recall("red kettle"))[0]?.id).toBe(together);
});

test("among thousands of records, a noisy copy of a vector still finds its record", async () => {
  const path = newPath();
  const file = new MemoryFile(path, null);
  importLines(
    file,
    Array.from({ length: 4100 }, (_, at) => [{ text: `r${at}` }, ""]),
  );
  file.close();
  const vector = (seed: number) =>
    [...createHash("shake128", { outputLength: 100 }).update(`${seed}`).digest()].map((byte) => byte - 128);
  const embed = (text: string) => {
    const own = vector(/^[rq]\d/.test(text) ? Number(text.slice(1)) : 5000 + text.length);
    return text[0] === "q" ? vector(-1).map((noise, at) => own[at]! + noise) : own;
  };
  const embedder = {
    provider: "t",
    modelId: "t",
    doEmbed: async ({ values }: any) => ({ embeddings: values.map(embed) }),
  };
  const memory = open({ path, embedder });
  for (const at of [0, 7, 900, 1500, 2222, 4099])
    expect(texts(await memory.recall(`q${at}`, { limit: 1 }))).toEqual([`r${at}`]);
}, 60_000);

test("the top scores are those that a full sort gives, the newest of equal ones first", () => {
  const property = fc.property(
    fc.array(fc.nat(6), { size: "medium" }),
    fc.integer({ min: 1, max: 9 }),
    (scores, count) => {
      const entries = scores.map((_, slot) => ({ slot }));
      const sorted = entries
        .filter(({ slot }) => scores[slot]! > 0)
        .sort((a, b) => scores[b.slot]! - scores[a.slot]! || b.slot - a.slot);
      expect(top({ entries } as any, Float32Array.from(scores), count, 0, () => true)).toEqual(sorted.slice(0, count));
    },
  );
  fc.assert(property, { seed: 4 });
});
