import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { noPostgres, postgresUrl, sql } from "../../../test/support/postgres.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { postgresReader } from "../../trace/reader.ts";
import { openDatabase } from "../sqlite.ts";
import type { Store } from "../store.ts";
import { openStore } from "./index.ts";
import { migrations } from "./postgres.ts";
import { Server } from "./postgres-server.ts";
import { sqliteReader } from "./sqlite.ts";

const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);
const file = () => join(tempDir(), "store.db");
const event = (seq: number, type = "note") => ({ seq, time: seq, type });
const busy = { code: "busy", retryable: true };
const savedStore = new URL("../../../test/formats/fixtures/v1/sessions.db", import.meta.url);

// Bundled once, because a loader would start anew in each child. It lies where it can find the drivers.
const holder = join(import.meta.dirname, `../../../node_modules/.cache/store-holder-${process.pid}.mjs`);
beforeAll(() => {
  buildSync({
    entryPoints: [fixture("holder.ts")],
    outfile: holder,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
});
afterAll(() => rmSync(holder));

async function write(store: Store, session: string, events: ReturnType<typeof event>[]) {
  const claim = await store.claim(session);
  await claim.append(events);
  await claim.release();
}

for (const [name, locate, skip] of [
  ["SQLite", async () => file(), false],
  ["PostgreSQL", postgresUrl, noPostgres],
] as const) {
  describe.skipIf(skip)(`${name} across processes`, () => {
    test("a blocked holder keeps its claim, and a killed one loses it at once", async () => {
      const where = await locate();
      const child = spawn(process.execPath, [holder, where, "block"], { stdio: ["ignore", "pipe", "inherit"] });
      onTestFinished(() => void child.kill("SIGKILL"));
      const store = await openStore(where);
      await once(child.stdout, "data");
      await expect(store.claim("s")).rejects.toMatchObject(busy);
      await expect(store.delete("s")).rejects.toMatchObject(busy);
      await write(store, "other", [event(1)]);
      child.kill("SIGKILL");
      await once(child, "exit");
      await write(store, "s", [event(2)]);
      expect((await store.read("s")).map(({ type }) => type)).toEqual(["child", "note"]);
      if (name === "SQLite") expect(readdirSync(dirname(where)).join()).not.toContain("lock");
    });

    test("an unreleased claim neither keeps its process alive nor prints a warning", async () => {
      const where = await locate();
      const { status, stderr } = spawnSync(process.execPath, [holder, where], { encoding: "utf8", timeout: 30_000 });
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
      if (name === "SQLite") expect(existsSync(`${where}-wal`)).toBe(false);
      await write(await openStore(where), "s", [event(2)]);
    });

    test("appends that were not awaited land in order, before the release", async () => {
      const store = await openStore(await locate());
      const claim = await store.claim("s");
      const events = Array.from({ length: 20 }, (_, index) => event(index + 1));
      await Promise.all([...events.map((one) => claim.append([one])), claim.release()]);
      expect(await store.read("s")).toEqual(events);
    });
  });
}

describe("openStore", () => {
  test("one file is one store, by whatever path", async () => {
    const path = join(tempDir(), "new", "folders", "store.db");
    const store = await openStore(path);
    const link = file();
    symlinkSync(path, link);
    expect(await openStore(link)).toBe(store);
    expect(await openStore(store)).toBe(store);
  });

  test("what is not a store is refused rather than made a file", async () => {
    for (const where of ["", ":memory:", "mysql://user:hunter2@127.0.0.1/db", {}, null, tempDir()]) {
      const error = await openStore(where as any).catch((error) => error);
      expect(error).toMatchObject({ code: "invalid" });
      expect(error.message).not.toContain("hunter2");
    }
  });
});

describe("SQLite", () => {
  test("a file that was deleted and made again is the one that is used", async () => {
    const path = file();
    const old = await (await openStore(path)).claim("s");
    await old.append([event(1, "old")]);
    rmSync(path);
    const store = await openStore(path);
    await write(store, "s", [event(1, "new")]);
    await expect(old.append([event(2)])).rejects.toMatchObject(busy);
    await old.release();
    expect(await store.read("s")).toEqual([event(1, "new")]);
  });

  test("a holder whose lock was removed is fenced off by its successor", async () => {
    const path = file();
    const claim = await (await openStore(path)).claim("s");
    for (const name of readdirSync(dirname(path))) if (name.includes("-lock-")) rmSync(join(dirname(path), name));
    expect(spawnSync(process.execPath, [holder, path]).status).toBe(0);
    await expect(claim.append([event(2)])).rejects.toMatchObject(busy);
    await claim.release();
  });

  test.skipIf(!existsSync("/proc/self/fd"))(
    "descriptors do not pile up, and a claim outlasts its connection",
    async () => {
      const dir = tempDir();
      const kept = await (await openStore(join(dir, "kept.db"))).claim("s");
      const count = async (from: number, to: number) => {
        for (let index = from; index < to; index++)
          await write(await openStore(join(dir, `${index}.db`)), "s", [event(1)]);
        return readdirSync("/proc/self/fd").length;
      };
      const full = await count(0, 33);
      expect(await count(33, 38)).toBeLessThanOrEqual(full);
      await kept.append([event(1)]);
      await kept.release();
    },
  );

  test("no byte of a deleted session stays on disk", async () => {
    const writes = fc.array(fc.tuple(fc.nat(3), fc.nat(150)), { minLength: 100, maxLength: 200 });
    await fc.assert(
      fc.asyncProperty(writes, async (plan) => {
        const path = file();
        const store = await openStore(path);
        const counts = [0, 0, 0, 0];
        const claims = await Promise.all(counts.map((_, index) => store.claim(`secret${index}`)));
        for (const [index, size] of plan) {
          await claims[index]!.append([event(++counts[index]!, `secret${index}`.repeat(size % 10 ? size : size * 9))]);
        }
        for (const [index, claim] of claims.entries()) {
          await claim.release();
          await store.delete(`secret${index}`);
          expect(spawnSync("grep", ["-rl", `secret${index}`, dirname(path)]).status).toBe(1);
        }
      }),
      { seed: 1, numRuns: 3, endOnFailure: true },
    );
  });

  test("format 1 is read as it is, and once migrated is closed to the release that wrote it", async () => {
    const path = file();
    writeFileSync(path, readFileSync(savedStore));
    const reader = sqliteReader(path);
    const events = await reader.read("Shop");
    reader.close();
    expect(events).toHaveLength(120);
    expect(readFileSync(path).equals(readFileSync(savedStore))).toBe(true);

    const first = { name: "session store", applicationId: 0x4c636e53, migrations: [""] };
    const running = openDatabase(path, first);
    onTestFinished(() => running.close());
    const claimAsBefore = () => running.run("UPDATE sessions SET claim = NULL");
    claimAsBefore();
    expect(await (await openStore(path)).read("Shop")).toEqual(events);
    expect(() => openDatabase(path, first)).toThrow(/format 2, which is newer/);
    expect(claimAsBefore).toThrow(/no such column/);
  });

  test("damage deep in the file is found before anything is written", async () => {
    const path = file();
    const damaged = readFileSync(savedStore).fill(7, 4 * 4096, 5 * 4096);
    writeFileSync(path, damaged);
    await expect(openStore(path)).rejects.toThrow(/is corrupt.*backup/);
    expect(readFileSync(path).equals(damaged)).toBe(true);
  });

  test("an event whose text was damaged is named", async () => {
    const path = file();
    const bytes = readFileSync(savedStore);
    bytes.write("!", bytes.indexOf('{"seq":120,'));
    writeFileSync(path, bytes);
    await expect((await openStore(path)).read("Shop")).rejects.toThrow(/corrupt: event 120/);
  });

  test.skipIf(process.platform === "win32")("a write that the system refuses loses nothing", async () => {
    const path = file();
    const limited = ["-c", 'ulimit -f 1000; exec "$@"', "sh", process.execPath, holder, path, "fill"];
    expect(spawnSync("sh", limited, { encoding: "utf8" }).stdout).toMatch(/limit: .*Free disk space/);
    expect((await (await openStore(path)).read("s")).map(({ type }) => type)).toEqual(["child", "after"]);
  });
});

describe.skipIf(noPostgres)("PostgreSQL", () => {
  const connections = "FROM pg_stat_activity WHERE application_name = current_schema() AND pid <> pg_backend_pid()";

  test("format 1 is read as it is, and once migrated is closed to the release that wrote it", async () => {
    const url = await postgresUrl();
    await sql(url, readFileSync(new URL("sessions.sql", savedStore), "utf8"));
    const events = await (await postgresReader(url)).read("Shop");
    expect(events).toHaveLength(120);
    expect(await sql(url, "SELECT version FROM lacuna_format")).toEqual([{ version: 1 }]);

    expect(await (await openStore(url)).read("Shop")).toEqual(events);
    await expect((await Server.at(url)).migrate(migrations.slice(0, 1))).rejects.toThrow(/format 2, which is newer/);
    await expect(sql(url, "UPDATE lacuna_sessions SET claim = NULL")).rejects.toThrow(/does not exist/);
  });

  test("a store migrates whole or not at all", async () => {
    const url = await postgresUrl();
    const store = await openStore(url);
    await write(store, "s", [event(1)]);
    const server = await Server.at(url);
    await expect(server.migrate([...migrations, "DELETE FROM lacuna_events", "nonsense"])).rejects.toThrow(/syntax/);
    expect(await store.read("s")).toEqual([event(1)]);
    const next = [...migrations, "ALTER TABLE lacuna_events ADD extra text"];
    await Promise.all([server.migrate(next), server.migrate(next)]);
    await expect(openStore(url)).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringMatching(/newer/),
    });
  });

  test("another program's tables are left alone", async () => {
    const url = await postgresUrl();
    await sql(url, "CREATE TABLE lacuna_events (mine text)");
    await expect(openStore(url)).rejects.toThrow(/another program's/);
    const tables = await sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()");
    expect(tables).toEqual([{ tablename: "lacuna_events" }]);
  });

  test("more sessions than the server has connections can be claimed at once", async () => {
    const url = await postgresUrl();
    const store = await openStore(url);
    const claims = await Promise.all(Array.from({ length: 120 }, (_, index) => store.claim(`s${index}`)));
    expect((await sql(url, `SELECT pid ${connections}`)).length).toBeLessThanOrEqual(6);
    await Promise.all(claims.map((claim) => claim.append([event(1)]).then(claim.release)));
    expect(await store.list()).toHaveLength(120);
  });

  test("a claim lapses with its connection, and the store carries on", async () => {
    const url = await postgresUrl();
    const store = await openStore(url);
    const old = await store.claim("s");
    await sql(url, `SELECT pg_terminate_backend(pid, 10000) ${connections} AND query LIKE '%pg_advisory_lock%'`);
    await expect(old.append([event(1)])).rejects.toMatchObject(busy);
    const next = await store.claim("s");
    await old.release();
    await next.append([event(1)]);
    await next.release();
  });

  test("no error shows the password", async () => {
    const { host, username } = new URL(await postgresUrl());
    for (const url of [
      `postgres://${username}:hunter2@${host}/missing`,
      `postgres://${username}@${host}/missing?password=hunter2`,
      `postgres://${username}:hunter2@127.0.0.1:99999/db`,
      `postgres://${username}:hunter2/#@${host}/db`,
    ]) {
      const error = await openStore(url).catch((error) => error);
      expect(error).toMatchObject({ name: "LacunaError", code: "invalid" });
      expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
    }
  });
});
