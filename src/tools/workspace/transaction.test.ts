import fs from "node:fs";
import { join } from "node:path";
import { Agent } from "lacuna";
import { scripted } from "lacuna/testing";
import { Workspace } from "lacuna/tools";
import { expect, test } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { open, put, read } from "./fixtures/folders.ts";

class Counter {
  count = 0;
}

class Clerk extends Agent {
  rows: { n: number; note?: string }[] = [{ n: 1 }];
  index = new Map([["first", this.rows[0]]]);
  counter = new Counter();
  seen = new Date(0);
  total = 0;
  readonly log: string[] = [];

  /** Do the work. */
  work(): Promise<boolean> {
    return this.act();
  }

  /** @hidden */
  attempt(workspace: Workspace): Promise<void> {
    return workspace.transaction(async () => {
      put(workspace.folder, { "out.txt": `${this.total}` });
      if (!(await this.work())) throw new Error("no good");
    });
  }
}

test("a failed transaction puts back the files and the data fields, in place", async () => {
  const { folder, workspace } = open();
  const cell = `this.rows[0].n = 5; this.rows[0].note = "x"; this.rows.push({ n: 2 }); this.rows = [];
    this.index.clear(); this.counter.count++; this.seen.setTime(9); this.total = 3; this.log.push("tried"); finish(false)`;
  const clerk = new Clerk({ model: scripted(cell) });
  const { rows, counter } = clerk;
  await expect(clerk.attempt(workspace)).rejects.toThrow("no good");
  expect(fs.readdirSync(folder)).toEqual([]);
  expect([rows, counter.count, clerk.seen, clerk.total, clerk.log]).toEqual([[{ n: 1 }], 0, new Date(0), 0, ["tried"]]);
  expect(clerk.rows).toBe(rows);
  expect(clerk.index.get("first")).toBe(rows[0]);
});

test("with a store, the fields go back to what was stored, and that is stored again", async () => {
  const { folder, workspace } = open();
  const store = join(tempDir(), "s.db");
  const clerk = (cell) => new Clerk({ store, session: "s", model: scripted(cell) });
  await clerk("this.total = 7; finish(true)").attempt(workspace);
  const second = clerk("this.total = 99; finish(false)");
  await expect(second.attempt(workspace)).rejects.toThrow("no good");
  expect(second.total).toBe(7);
  await clerk("finish(true)").attempt(workspace);
  expect(read(folder, "out.txt")).toBe("7");
});

test("while a transaction is open the store keeps the earlier fields, which is what a kill would leave", async () => {
  const store = join(tempDir(), "s.db");
  const stored = async () => {
    const reader = new Clerk({ store, session: "s", model: scripted("finish(true)") });
    await reader.work();
    return reader.total;
  };
  const agent = new Clerk({ store, session: "s", model: scripted("this.total = 7; finish(true)") });
  const during = await open().workspace.transaction(() => agent.work().then(stored), { agent });
  expect([during, await stored()]).toEqual([0, 7]);
});

test("outside a method, `agent` names whose fields are covered", async () => {
  const clerk = new Clerk();
  const work = () => Promise.reject(new Error(`at ${++clerk.total}`));
  await expect(open().workspace.transaction(work, { agent: clerk })).rejects.toThrow("at 1");
  expect(clerk.total).toBe(0);
});

test("transactions nest, and concurrent ones do not undo each other", async () => {
  const { folder, store, workspace } = open();
  const write = (name, fails, on = workspace) =>
    on.transaction(async () => {
      put(folder, { [name]: "" });
      await new Promise((resolve) => setTimeout(resolve, 20));
      if (fails) throw new Error(name);
    });
  await Promise.allSettled([
    write("a", true),
    write("b", false, new Workspace(folder, { store })),
    workspace.transaction(() => Promise.allSettled([write("c", true), write("d", false)])),
  ]);
  expect(fs.readdirSync(folder)).toEqual(["b", "d"]);
});
