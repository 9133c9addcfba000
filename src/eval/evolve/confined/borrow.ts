// The candidate's side of its environment, which the host runs.
import { PassThrough, Writable } from "node:stream";
import type { Environment, Process } from "../../../environment/environment.ts";
import { type Launch, lazyEnvironment } from "../../../environment/lazy.ts";
import type { Query } from "../../../tools/files/ripgrep.ts";
import type { Lent } from "./lend.ts";
import type { Link } from "./link.ts";

const pieceBytes = 2 ** 20;
/** A process has one task, and so one host. */
let host: Link;
let ids = 0;
const processes = new Map<number, { stdout: PassThrough; stderr: PassThrough; exit(code: number): void }>();

/** What the host tells of the processes. */
export const news = {
  output({ id, name, data }: { id: number; name: "stdout" | "stderr"; data?: string }): Promise<void> | undefined {
    const stream = processes.get(id)?.[name];
    if (data === undefined) return void stream?.end();
    return new Promise((resolve) => stream?.write(Buffer.from(data, "base64"), () => resolve()));
  },
  exit: ({ id, code }: { id: number; code: number }): void => void setImmediate(() => processes.get(id)?.exit(code)),
};

async function send(id: number, bytes: Buffer): Promise<void> {
  for (let at = 0; at < bytes.length; at += pieceBytes) {
    await host.call("input", { id, data: bytes.toString("base64", at, at + pieceBytes) });
  }
}

/** Stands in for the one in `Files`. */
export async function ripgrep(query: Query, texts: AsyncIterable<string>): Promise<string[]> {
  const id = ids++;
  const feed = async (): Promise<void> => {
    for await (const text of texts) await send(id, Buffer.from(text));
  };
  const [rows] = await Promise.all([
    host.call<string[]>("search", { id, ...query }),
    feed().finally(() => host.tell("input", { id })),
  ]);
  return rows;
}

export function borrow(link: Link, lent: Lent): Environment {
  host = link;

  async function launch(request: Launch): Promise<Process> {
    const id = ids++;
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    const exited = new Promise<number>((exit) => processes.set(id, { stdout, stderr, exit }));
    await host.call("launch", { id, ...request });
    const stdin = new Writable({
      write: (bytes: Buffer, _, done) => void send(id, bytes).then(() => done(), done),
      final(done) {
        host.tell("input", { id });
        done();
      },
    }).on("error", () => {});
    return { stdin, stdout, stderr, exited, kill: (signal) => host.tell("kill", { id, signal }) };
  }

  return lazyEnvironment(async () => ({ ...lent, env: {}, launch }));
}
