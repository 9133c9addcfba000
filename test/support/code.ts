import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { serve } from "./eval.ts";
import { tempDir } from "./temp.ts";

export const main = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** A picture of one pixel. */
export const png = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

export const check = "grep -q right a.txt";
export const mend = 'await this.files.replace("a.txt", "wrong", "right");';
export const finish = (summary: string, command?: string) => `finish(${JSON.stringify({ summary, check: command })})`;

/** A folder with a wrong `a.txt`, a model that gives `answers`, and the variables that point the command at it. */
export async function project(answers: Parameters<typeof serve>[0], files: Record<string, string> = {}) {
  const folder = tempDir();
  for (const [name, text] of Object.entries({ "a.txt": "wrong\n", ...files })) writeFileSync(join(folder, name), text);
  const provider = await serve(answers);
  const env: Record<string, string> = { ...provider.env, XDG_STATE_HOME: tempDir(), XDG_CONFIG_HOME: tempDir() };
  const start = (args: string[]) => {
    const child = spawn(process.execPath, [main, ...args], { cwd: folder, env: { ...process.env, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    return Object.assign(child, { closed: once(child, "close").then(([code]) => code) });
  };
  return { folder, provider, env, start, read: (name = "a.txt") => readFileSync(join(folder, name), "utf8") };
}
