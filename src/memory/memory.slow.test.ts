import { expect, test } from "vitest";
import { rerankerOnnx } from "../../scripts/convert/index.ts";
import { killWriters } from "./fixtures/crash.ts";
import { newPath, open, rememberAll } from "./fixtures/setup.ts";
import { rerank } from "./models/local.ts";

test("eight processes that write, reflect and are killed lose no acknowledged record", {
  timeout: 300_000,
}, async () => {
  const { acknowledged, lost, problems } = await killWriters(newPath(), 8, 6);
  expect({ lost, problems }).toEqual({ lost: [], problems: [] });
  expect(acknowledged).toBeGreaterThan(14);
});

test("the local embedder finds a record that shares no word with the query", { timeout: 300_000 }, async () => {
  await rerankerOnnx();
  const memory = open({ embedder: "local", reranker: "local" });
  await rememberAll(memory, "We adopted a golden retriever", "The invoice is overdue", "I cannot eat peanuts");
  const [found] = await memory.recall("any food allergies?", { explain: true });
  expect(found?.text).toBe("I cannot eat peanuts");
  expect(found?.why).not.toHaveProperty("words");
});

test("the reranker gives the logits on its model card", { timeout: 300_000 }, async () => {
  await rerankerOnnx();
  const logits = await rerank("How many people live in Berlin?", [
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
    "Berlin is well known for its museums.",
  ]);
  expect(logits).toEqual([expect.closeTo(8.607138, 2), expect.closeTo(-4.320078, 2)]);
});
