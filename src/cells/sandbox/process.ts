// Starts the guest in a process that the operating system confines.
import { spawnConfinedNode } from "../../environment/confined-node.ts";
import type { ApproveHost } from "../../environment/environment.ts";
import { bootstrap } from "./bootstrap.ts";
import type { Channel } from "./channel.ts";
import type { CellSandbox } from "./options.ts";
import { filesOfImports } from "./packages.ts";
import { ProcessChannel } from "./process-channel.ts";
import { processGuest } from "./scripts.ts";

let script: Promise<Buffer> | undefined;
let compiled: Buffer | undefined;

/** The script, a zero byte, and what V8 made of the script in an earlier process. */
async function standardInput(): Promise<Buffer> {
  script ??= processGuest().then((code) =>
    Buffer.from(`(function (require) {"use strict"; const module = {}; ${code}\nreturn module.exports; })\0`),
  );
  return compiled ? Buffer.concat([await script, compiled]) : script;
}

/** Later processes run this code, so it must come from one that has not been given a cell yet. */
export function keepCompiled(base64: string): void {
  compiled ??= Buffer.from(base64, "base64");
}

export async function connectToProcess(
  imports: readonly string[],
  { read = [], write, network, approve, memoryMb, cpuSeconds }: CellSandbox & { approve?: ApproveHost },
): Promise<Channel> {
  const imported = filesOfImports(imports);
  const input = await standardInput();
  const child = await spawnConfinedNode({
    script: { source: bootstrap },
    stdio: ["pipe", "ignore", "pipe", "pipe", "pipe"],
    cwd: process.cwd(),
    read: [...imported.read, ...read],
    links: imported.links,
    write,
    network,
    approve,
    memoryMb,
    cpuSeconds,
  });
  const channel = new ProcessChannel(child);
  child.stdin?.end(input);
  return channel;
}
