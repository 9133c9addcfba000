// A sandbox costs money for as long as it lives. One small process outlives the host, however that ends, and deletes
// the sandboxes that the host did not.
import { type ChildProcess, spawn } from "node:child_process";
import { callSource, hold } from "../host.ts";

export interface Account {
  apiKey: string;
  apiUrl: string;
}

/** Without an account, it takes the sandbox off the list. */
type Note = { name: string; account?: Account };

let reaper: ChildProcess | undefined;

/** Gives the function to call once the sandbox has been deleted. */
export async function reapAtExit(account: Account, name: string): Promise<() => void> {
  if (!reaper) {
    // The key travels on its input, so that it never shows in the list of processes.
    const env = { ...process.env, NODE_OPTIONS: "" };
    const source = callSource(reaperMain, undefined);
    reaper = spawn(process.execPath, ["-e", source], {
      env,
      cwd: "/",
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    reaper.on("error", () => {}).on("close", () => (reaper = undefined));
    reaper.stdin?.on("error", () => {});
    hold(reaper, false);
  }
  const { stdin } = reaper;
  const send = (note: Note): Promise<unknown> => new Promise((done) => stdin?.write(`${JSON.stringify(note)}\n`, done));
  await send({ name, account });
  return () => void send({ name });
}

/** Sent as source, so it may use nothing from outside its own body, and so not the SDK. */
function reaperMain(load: NodeJS.Require): void {
  const { createInterface }: typeof import("node:readline") = load("node:readline");
  const left = new Map<string, Account>();

  /** A sandbox that was just being created is at first unknown, and then busy. */
  async function remove(name: string, { apiKey, apiUrl }: Account): Promise<void> {
    for (const seconds of [0, 1, 2, 5, 20, 60, 120]) {
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      const request = {
        method: "DELETE",
        headers: { authorization: `Bearer ${apiKey}` },
        signal: AbortSignal.timeout(30_000),
      };
      const status = await fetch(`${apiUrl}/sandbox/${name}`, request).then(
        (response) => response.status,
        () => 0,
      );
      const isBusy = status === 400 || status === 409 || status === 429 || status >= 500;
      if (status === 200 || (!isBusy && seconds >= 5)) return;
    }
  }

  process.title = "lacuna-reaper";
  createInterface({ input: process.stdin })
    .on("line", (line) => {
      const { name, account }: Note = JSON.parse(line);
      if (account) left.set(name, account);
      else left.delete(name);
    })
    .on("close", () => Promise.all(Array.from(left, (entry) => remove(...entry))).then(() => process.exit()));
}
