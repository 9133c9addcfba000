import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { isLocked, lockFile, withLock } from "./lock.ts";

test("looking at a lock, or failing to take it, does not undo it", () => {
  const path = join(tempDir(), "lock");
  expect(isLocked(path)).toBe(false);
  const unlock = lockFile(path);
  expect(() => lockFile(path, "the run")).toThrow("Another process is working on the run");
  expect([isLocked(path), isLocked(path)]).toEqual([true, true]);
  unlock();
  expect(isLocked(path)).toBe(false);
});

test("a holder keeps its lock while its event loop is blocked, and loses it when it is killed", async () => {
  const folder = tempDir();
  const script = fileURLToPath(new URL("fixtures/holder.ts", import.meta.url));
  const holder = spawn(process.execPath, ["--import", "tsx", script, folder]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  await expect(withLock(folder, async () => {}, { seconds: 0.1 })).rejects.toMatchObject({ code: "busy" });
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(await withLock(folder, async () => "taken", { seconds: 0 })).toBe("taken");
});

test("callers take turns in order, and code beneath a holder may take the lock again", async () => {
  const folder = tempDir();
  const steps = [];
  const work = (name) => async () => {
    steps.push(`${name} starts`);
    await withLock(folder, () => tick());
    steps.push(`${name} ends`);
  };
  await Promise.all([withLock(folder, work("a")), withLock(folder, work("b"))]);
  expect(steps).toEqual(["a starts", "a ends", "b starts", "b ends"]);
});

test("a link in a lock's place is not followed", async () => {
  const [folder, target] = [tempDir(), join(tempDir(), "made")];
  symlinkSync(target, join(folder, "held"));
  await expect(withLock(folder, async () => {})).rejects.toThrow("not a regular file");
  expect(existsSync(target)).toBe(false);
});
