import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const fixture = fileURLToPath(new URL("./fixtures/host.ts", import.meta.url));

function host(...args: string[]) {
  return spawnSync(process.execPath, ["--import", "tsx", fixture, ...args], { encoding: "utf8", timeout: 30_000 });
}

test("leftover timers and rejections neither crash the host nor keep it alive", () => {
  const { status, stdout } = host(
    "setInterval(() => {}, 5); setTimeout(() => {}, 1e6); Promise.reject(1); this.later(); 0",
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: "ok\n" });
});

test("the host's own rejection still crashes it", () => {
  const { status, stderr } = host("Promise.reject(1); 0", "crash");
  expect(status).toBe(1);
  expect(stderr).toContain("the host's own");
});

test("the host's listener hears its own rejections and not the cell's", () => {
  expect(host("this.later(); 0", "listen").stdout).toBe("ok\nheard Error: the host's own\n");
});
