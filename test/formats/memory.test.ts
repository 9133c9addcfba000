import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Memory } from "lacuna/memory";
import { expect, onTestFinished, test } from "vitest";
import { lacuna } from "../support/eval.ts";
import { tempDir } from "../support/temp.ts";
import { copyOf, expectNewerRefused, fixture, makeNewer, refusal } from "./support.ts";

function open(path: string, owner: string, embedder?: any) {
  const memory = new Memory({ path, owner, embedder, reflectAfter: false });
  onTestFinished(() => memory.close());
  return memory;
}

const texts = (records: { text: string }[]) => records.map(({ text }) => text);
const linesOf = (path: string) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function expectWhole(path: string) {
  const exported = join(tempDir(), "again.jsonl");
  await lacuna(["memory", "export", path, exported]);
  expect(linesOf(exported)).toMatchObject(linesOf(fixture("memory.jsonl")));

  const ana = open(path, "ana");
  const [cafe] = await ana.recall("cafes in 서울");
  expect(await ana.get(cafe.id)).toMatchObject({
    text: "Her favourite café is in 서울",
    tags: ["food"],
    importance: 0.9,
    history: [{ text: "Her favourite café is in Lyon" }],
    links: [{ relation: "supports" }],
  });
  expect(texts(await ana.recall("Porto"))).toEqual([]);
  expect(texts(await ana.recall("Porto", { archived: true }))).toContain("She lives in Porto");
  expect(await ana.recall("open orders")).toMatchObject([{ ref: { field: "orders" } }]);
  expect(texts(await ana.recall("Sundays locker"))).toEqual(["The shop closes on Sundays"]);
  expect(texts(await open(path, "ben").recall("locker"))).toContain("His locker is number 12");

  await ana.update(cafe.id, "Her favourite café is in Busan");
  expect((await ana.recall("Busan"))[0].id).toBe(cafe.id);
}

test("a memory file of format 1 keeps its records, history, links and owners", async () => {
  await expectWhole(join(copyOf("memory.db"), "memory.db"));
});

test("an export of format 1 is imported whole", async () => {
  const path = join(tempDir(), "new.db");
  expect(await lacuna(["memory", "import", path, fixture("memory.jsonl")])).toMatchObject({ code: 0 });
  await expectWhole(path);
});

test("the vectors of format 1 are used, and not made again", async () => {
  const asked: string[] = [];
  const memory = open(join(copyOf("memory.db"), "memory.db"), "ana", {
    specificationVersion: "v3",
    provider: "test",
    modelId: "drinks",
    maxEmbeddingsPerCall: 100,
    async doEmbed({ values }) {
      asked.push(...values);
      return { embeddings: values.map(() => [1, 0, 0, 0]), warnings: [] };
    },
  });
  expect((await memory.recall("espresso"))[0].text).toBe("Her favourite café is in 서울");
  expect(asked).toEqual(["espresso"]);
});

test("a newer memory file is refused", async () => {
  const path = join(copyOf("memory.db"), "memory.db");
  await expectNewerRefused(path, () => open(path, "ana").remember("More"));
});

test("a newer export is refused", async () => {
  const path = join(copyOf("memory.jsonl"), "memory.jsonl");
  makeNewer(path);
  const { code, stderr } = await lacuna(["memory", "import", join(tempDir(), "new.db"), path]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(refusal)]);
});
