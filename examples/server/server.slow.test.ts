import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { confinementStatus } from "../../src/environment/confinement.ts";
import { serve } from "../../test/support/eval.ts";
import { noPostgres, postgresUrl } from "../../test/support/postgres.ts";
import { tempDir } from "../../test/support/temp.ts";

const main = fileURLToPath(new URL("./main.ts", import.meta.url));

/** Gives the address of one chat on each replica. */
async function replicas(env: Record<string, string>): Promise<string[]> {
  const child = spawn(process.execPath, ["--import", "tsx", main, "0", "0"], {
    env: { ...process.env, LACUNA_MODEL: "", ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  onTestFinished(async () => void (await (child.kill() && closed)));
  const urls = new Map<string, string>();
  for await (const line of createInterface(child.stdout)) {
    const [, pid, url] = /Process (\d+) serves (.*)/.exec(line)!;
    if (urls.set(pid!, `${url}/chats/ann`).size === 2) break;
  }
  child.stdout.resume();
  return [...urls.values()];
}

const post = (url: string, body?: string) => fetch(url, { method: "POST", body });
const linesOf = async (response: Response) =>
  (await response.text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const lastLine = async (response: Response) => (await linesOf(response)).at(-1);

describe.skipIf(!(await confinementStatus()).ok)("two replicas", () => {
  test("one streams while the call runs, and the other settles its approval", async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    const provider = await serve(async ({ turn }) => {
      if (turn === 0) return { text: "One moment.", code: 'say("Asking"); await this.refund("A-1001")' };
      await held;
      return { code: turn === 1 ? 'finish("Soon")' : "finish(this.orders[0].refund)" };
    });
    const [a, b] = await replicas({ ...provider.env, LACUNA_STORE: join(tempDir(), "desk.db") });

    const lines = [];
    for await (const line of createInterface(Readable.fromWeb((await post(`${a}/messages`, "It leaks")).body!))) {
      lines.push(JSON.parse(line));
      if (lines.at(-1).type !== "say") continue;
      // The model has not given its last reply yet, so the first replica still holds the chat.
      expect((await post(`${b}/messages`, "Hello?")).status).toBe(409);
      release();
    }
    expect(lines.map(({ text }) => text).join("")).toBe("One moment.AskingSoon");

    const [{ id, ...asked }] = await lastLine(await fetch(`${b}/approvals`));
    expect(asked).toMatchObject({ session: "ann", method: "refund", args: '"A-1001"', data: ["A-1001"] });
    expect(await lastLine(await fetch(new URL("/approvals", a)))).toEqual([{ id, ...asked }]);
    const done = [
      { type: "decision", status: "done", text: '"Refunded the kettle."' },
      { type: "answer", text: id },
    ];
    expect(await linesOf(await post(`${b}/approvals/${id}/yes`))).toEqual(done);
    expect(await linesOf(await post(`${a}/approvals/${id}/no`))).toEqual(done);
    expect(await lastLine(await fetch(`${a}/approvals`))).toEqual([]);
    expect(await lastLine(await fetch(`${a}/orders`))).toEqual([{ id: "A-1001", item: "kettle", refund: id }]);
    expect(provider.requests).toHaveLength(3);
    expect(provider.requests[2]!.last).toContain("Refunded the kettle.");
    const wrong = [post(`${a}/approvals/none/yes`), fetch(`${a}/other`), post(`${a}/messages`, "x".repeat(20_000))];
    expect((await Promise.all(wrong)).map(({ status }) => status)).toEqual([400, 400, 400]);
  });

  test("the README's steps work with the stand-in, on PostgreSQL where there is one", async () => {
    const [a, b] = await replicas({ LACUNA_STORE: noPostgres ? join(tempDir(), "desk.db") : await postgresUrl() });
    const ask = async () => {
      expect((await lastLine(await post(`${a}/messages`, "I want a refund"))).text).toMatch(/manager/);
      return `${b}/approvals/${(await lastLine(await fetch(new URL("/approvals", b))))[0].id}`;
    };
    expect(await linesOf(await post(`${await ask()}/no`, "No receipt"))).toMatchObject([
      { status: "denied", text: expect.stringContaining("No receipt") },
      { text: "Your order is not refunded." },
    ]);
    expect((await lastLine(await post(`${await ask()}/yes`))).text).toBe("Your order is refunded.");
  });
});
