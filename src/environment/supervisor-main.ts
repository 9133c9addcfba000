import type { ChildProcess } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import type { Launch } from "./lazy.ts";

export type Output = "stdout" | "stderr";

/** Messages are JSON lines and `data` is base64. Each chunk waits for the other side to ask for more. */
export type Order = { id: number } & (
  | ({ type: "launch" } & Launch)
  | { type: "stdin"; data: string | null }
  | { type: "more"; stream: Output }
  | { type: "kill"; signal: NodeJS.Signals }
);

export type Report = { id: number } & (
  | { type: "ready" | "more" }
  | { type: Output; data: string | null }
  | { type: "exit"; code: number }
);

type Streams = { stdin: Writable } & Record<Output, Readable>;
type Pipe = { read: number; write: number };

/**
 * The one long-lived process of an environment, which starts its commands, and kills them when the host's end of stdin
 * closes. It is sent as source, so it may use nothing from outside its own body.
 */
export function supervisorMain(load: NodeJS.Require): void {
  const fs: typeof import("node:fs") = load("node:fs");
  const { Socket }: typeof import("node:net") = load("node:net");
  const { spawn, spawnSync }: typeof import("node:child_process") = load("node:child_process");
  const { createInterface }: typeof import("node:readline") = load("node:readline");
  const { constants }: typeof import("node:os") = load("node:os");
  const commands = new Map<number, Streams>();
  const pipes: Pipe[] = [];
  const groups = new Map<number, number>();
  const report = (message: Report): void => void process.stdout.write(`${JSON.stringify(message)}\n`);

  /** Forgets a group once it is empty, since the system may give its number to a stranger. */
  function signalGroup(id: number, signal: NodeJS.Signals | 0): void {
    const group = groups.get(id);
    try {
      if (group) process.kill(-group, signal);
    } catch {
      groups.delete(id);
    }
  }

  function refuse(id: number, { argv, cwd }: Launch, error: unknown): void {
    const { code } = error as NodeJS.ErrnoException;
    const reason = code === "ENOENT" ? "no such program or folder" : code;
    report({
      id,
      type: "stderr",
      data: Buffer.from(`Cannot run ${argv[0]} in ${cwd}: ${reason}\n`).toString("base64"),
    });
    for (const type of ["stdout", "stderr"] as const) report({ id, type, data: null });
    report({ id, type: "exit", code: code === "ENOENT" ? 127 : 126 });
  }

  /** Node's own pipes are sockets, on which `> /dev/stderr` fails. Real ones are made in batches, where they can be. */
  function takePipe(): Pipe | undefined {
    if (pipes.length > 0) return pipes.pop();
    try {
      const folder = fs.mkdtempSync("/tmp/lacuna-pipes-");
      const paths = Array.from({ length: 32 }, (_, index) => `${folder}/${index}`);
      for (const path of spawnSync("mkfifo", paths).status === 0 ? paths : []) {
        pipes.push({ read: fs.openSync(path, fs.constants.O_NONBLOCK), write: fs.openSync(path, "w") });
      }
      fs.rmSync(folder, { recursive: true });
    } catch {
      // Sockets do for nearly every command.
    }
    return pipes.pop();
  }

  function reader(pipe: Pipe | undefined): Readable | undefined {
    if (!pipe) return undefined;
    fs.closeSync(pipe.write);
    if (!process.versions.bun) return new Socket({ fd: pipe.read, writable: false });
    // Bun's sockets cannot read a pipe.
    const { Readable }: typeof import("node:stream") = load("node:stream");
    return Readable.fromWeb(load("bun").file(pipe.read).stream()).on("close", () => fs.close(pipe.read, () => {}));
  }

  function watch(id: number, child: ChildProcess, streams: Streams): void {
    let open = 2;
    let exitCode: number | undefined;
    const finish = (): void => {
      if (exitCode === undefined) return;
      report({ id, type: "exit", code: exitCode });
      exitCode = undefined;
      signalGroup(id, 0);
    };
    const release = (): void => {
      if (open === 0 && (child.exitCode !== null || child.signalCode)) commands.delete(id);
      if (open === 0) finish();
    };
    for (const type of ["stdout", "stderr"] as const) {
      streams[type].on("error", () => {});
      streams[type].on("data", (chunk: Buffer) => {
        if (exitCode === undefined) streams[type].pause();
        report({ id, type, data: chunk.toString("base64") });
      });
      streams[type].on("close", () => {
        report({ id, type, data: null });
        open--;
        release();
      });
    }
    streams.stdin.on("error", () => {});
    child.on("exit", (code, signal) => {
      exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
      // What the command wrote is already in the pipes, which a background process may keep from ever closing.
      streams.stdout.resume();
      streams.stderr.resume();
      setTimeout(() => setImmediate(finish), 5);
      release();
    });
  }

  function launch(id: number, request: Launch): void {
    const [program = "", ...args] = request.argv;
    const [out, err] = [takePipe(), takePipe()];
    const stdio = ["pipe" as const, out?.write ?? "pipe", err?.write ?? "pipe"] as const;
    let child: ChildProcess | undefined;
    try {
      child = spawn(program, args, { cwd: request.cwd, env: request.env, stdio: [...stdio], detached: true });
      child.on("error", (error) => refuse(id, request, error));
    } catch (error) {
      refuse(id, request, error);
    }
    const streams = { stdin: child?.stdin, stdout: reader(out) ?? child?.stdout, stderr: reader(err) ?? child?.stderr };
    if (!child?.pid) return;
    commands.set(id, streams as Streams);
    groups.set(id, child.pid);
    watch(id, child, streams as Streams);
  }

  function obey(order: Order): void {
    const { id } = order;
    const streams = commands.get(id);
    if (order.type === "launch") launch(id, order);
    else if (order.type === "kill") signalGroup(id, order.signal);
    else if (order.type === "more") streams?.[order.stream].resume();
    else if (order.data === null) streams?.stdin.end();
    else streams?.stdin.write(Buffer.from(order.data, "base64"), () => report({ id, type: "more" }));
  }

  // Under another name, it survives a command that ends every process called node.
  process.title = "lacuna-env";
  process.on("exit", () => {
    for (const id of groups.keys()) signalGroup(id, "SIGKILL");
  });
  process.on("SIGTERM", () => process.exit());
  setInterval(() => {
    for (const id of groups.keys()) signalGroup(id, 0);
  }, 1000);
  createInterface({ input: process.stdin })
    .on("line", (line) => obey(JSON.parse(line)))
    .on("close", () => process.exit());
  report({ id: 0, type: "ready" });
}
