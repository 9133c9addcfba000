// Servers inside a network of its own, shown on the host's loopback. The inside makes every connection, since a socket
// that it owned could be swapped for a link to one of the host's.
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Publish } from "./environment.ts";
import { callSource, type Defer } from "./host.ts";
import { socketSet } from "./sockets.ts";

const maxPorts = 32;

/** Listens at `path`, and gives the source for a Node process inside, which sees that socket as `inside`. */
export async function openPublisher(
  { path, inside }: { path: string; inside: string },
  publish: Publish,
  defer: Defer,
): Promise<string> {
  const { sockets, track } = socketSet();
  const servers = new Map<number, Server>();
  const waiting = new Map<number, Socket>();
  let nextId = 1;

  function serve(port: number, control: Socket): Server {
    const server = createServer({ allowHalfOpen: true, pauseOnConnect: true }, (visitor) => {
      const id = nextId++;
      waiting.set(id, track(visitor));
      visitor.on("close", () => waiting.delete(id));
      control.write(`${id} ${port}\n`);
    });
    // The same number if it is free, so that the address which the server prints is right.
    server.once("error", () => server.on("error", () => {}).listen(0, "127.0.0.1"));
    server.on("listening", () => {
      if (servers.get(port) !== server) return void server.close();
      publish({ port, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
    });
    return server.listen(port, "127.0.0.1").unref();
  }

  function update(listed: readonly number[], control: Socket): void {
    const ports = listed.filter((port) => Number.isInteger(port) && port > 0 && port < 65536).slice(0, maxPorts);
    for (const [port, server] of servers) {
      if (ports.includes(port)) continue;
      server.close();
      servers.delete(port);
    }
    for (const port of ports) if (!servers.has(port)) servers.set(port, serve(port, control));
  }

  let control: Socket | undefined;
  // Each connection starts with one line: `ports` and their numbers, `control`, or the id of the visitor that it serves.
  const listener = createServer({ allowHalfOpen: true }, (socket) => {
    track(socket).once("data", (first: Buffer) => {
      const end = first.indexOf("\n");
      const [word = "", ...numbers] = first.toString("latin1", 0, Math.max(end, 0)).split(" ");
      if (word === "control") control ??= socket;
      if (socket === control) return;
      if (word === "ports" && control) update(numbers.map(Number), control);
      const visitor = waiting.get(Number(word));
      if (!visitor) return void socket.destroy();
      waiting.delete(Number(word));
      visitor.write(first.subarray(end + 1));
      socket.on("close", () => visitor.destroySoon()).pipe(visitor);
      visitor.on("close", () => socket.destroySoon()).pipe(socket);
    });
  });
  listener.maxConnections = 512;
  defer(() => {
    for (const server of [listener, ...servers.values()]) server.close();
    servers.clear();
    for (const socket of sockets) socket.destroy();
  });
  await once(listener.listen(path).unref(), "listening");
  return callSource(publisherMain, inside);
}

/** Sent as source, so it may use nothing from outside its own body. */
function publisherMain(load: NodeJS.Require, path: string): void {
  const fs: typeof import("node:fs") = load("node:fs");
  const net: typeof import("node:net") = load("node:net");
  const { createInterface }: typeof import("node:readline") = load("node:readline");
  const connect = (): import("node:net").Socket => net.connect({ path, allowHalfOpen: true }).on("error", () => {});
  const read = (file: string): string => (fs.existsSync(file) ? fs.readFileSync(file, "latin1") : "");
  let hosts = new Map<number, string>();

  /** The address of each listening port, without the relay's own. The kernel writes an address's bytes in reverse. */
  function listening(): Map<number, string> {
    const rows = (read("/proc/net/tcp6") + read("/proc/net/tcp")).matchAll(
      /: (\w+):(\w+) \w+:\w+ 0A(?: +\S+){5} (\d+)/g,
    );
    const own = fs
      .readdirSync("/proc/self/fd")
      .map((fd) => fs.statSync(`/proc/self/fd/${fd}`, { throwIfNoEntry: false }));
    const found = new Map<number, string>();
    for (const [, address = "", port = "", inode] of rows) {
      if (own.some((stat) => stat?.isSocket() && stat.ino === Number(inode))) continue;
      const v4 = address.length === 8 || address.startsWith("0000000000000000FFFF");
      found.set(Number.parseInt(port, 16), v4 ? Buffer.from(address.slice(-8), "hex").reverse().join(".") : "::1");
    }
    return found;
  }

  const control = connect();
  control.write("control\n");
  createInterface({ input: control }).on("line", (line) => {
    const [id, port] = line.split(" ").map(Number) as [number, number];
    const visitor = connect();
    const server = net.connect({ host: hosts.get(port) ?? "127.0.0.1", port, allowHalfOpen: true });
    visitor.write(`${id}\n`);
    server.on("error", () => {}).on("close", () => visitor.destroySoon());
    visitor.on("close", () => server.destroySoon());
    visitor.pipe(server).pipe(visitor);
  });
  setInterval(() => {
    const before = String([...hosts.keys()]);
    hosts = listening();
    if (String([...hosts.keys()]) !== before)
      connect()
        .end(`ports ${[...hosts.keys()].join(" ")}\n`)
        .resume();
  }, 250);
}
