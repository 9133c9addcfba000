import { join } from "node:path";
import { Agent, openStore, withOptions } from "lacuna";
import { scripted } from "lacuna/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { Bank } from "../fixtures/bank.ts";

class Branch extends Agent {
  bank = new Bank({ store: join(tempDir(), "unused.db") });

  /** Serve the customer. */
  serve(): Promise<number> {
    return this.act({});
  }
}

const sessionsIn = async (store: string) => (await (await openStore(store)).list()).map(({ session }) => session);

test("a store with no session is refused, before any request or write", async () => {
  const store = join(tempDir(), "s.db");
  const model = scripted("finish(1)");
  const refusal = { code: "invalid", message: expect.stringMatching(/store but no session.*session: "Branch"/) };
  await using branch = new Branch({ store, model });
  await expect(branch.serve()).rejects.toMatchObject(refusal);
  await expect(branch.send("Hello")).rejects.toMatchObject(refusal);
  await expect(branch.events.find()).rejects.toMatchObject(refusal);
  await expect(branch.decide("a", true)).rejects.toMatchObject(refusal);
  await expect(withOptions({ store }, () => new Branch({ model }).serve())).rejects.toMatchObject(refusal);
  expect([model.requests, await sessionsIn(store)]).toEqual([[], []]);
});

test("a subagent that logs to its caller's session needs none", async () => {
  const store = join(tempDir(), "s.db");
  const model = scripted("finish(await this.bank.work().then(() => 1))", 'finish("")');
  const branch = new Branch({ store, session: "ann", model });
  expect(await branch.serve()).toBe(1);
  expect(await sessionsIn(store)).toEqual(["ann"]);
});

test("under LACUNA_STORE alone, each agent gets a new session", async () => {
  const store = join(tempDir(), "s.db");
  vi.stubEnv("LACUNA_STORE", store);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const _ of [1, 2]) await new Branch({ model: scripted("finish(1)") }).serve();
  expect(await sessionsIn(store)).toHaveLength(2);
});
