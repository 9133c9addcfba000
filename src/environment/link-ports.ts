// The host's own ports, for an environment that shares no socket with it. They travel on a command's input and output.
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { LacunaError } from "../values/errors.ts";
import type { Process } from "./environment.ts";
import type { Defer } from "./host.ts";

// Both relays print `ready`, and then exchange lines of a connection's number, its port, and base64 data or `-` for its end.
const inNode = `const peers = new Map();
let count = 0;
const listening = process.argv.slice(1).map((port) => new Promise((done) =>
  require("net").createServer({ allowHalfOpen: true }, (peer) => {
    const id = String(++count), say = (data) => console.log(id, port, data);
    peers.set(id, peer);
    say("");
    peer.on("data", (data) => say(data.toString("base64"))).on("end", () => say("-")).on("error", () => say("-"));
    peer.on("close", () => peers.delete(id));
  }).listen(port, "127.0.0.1", done)));
Promise.all(listening).then(() => console.log("ready"));
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [id, , data] = line.split(" "), peer = peers.get(id);
  if (peer) data === "-" ? peer.end() : peer.write(data, "base64");
});`;

const inPython = `import base64, contextlib, itertools, socket, sys, threading
peers, ids, lock = {}, itertools.count(1), threading.Lock()
def say(*words):
    with lock:
        print(*words, flush=True)
def run(work, *args):
    threading.Thread(target=work, args=args, daemon=True).start()
def serve(id, port, peer):
    peers[id] = peer
    say(id, port, "")
    with contextlib.suppress(OSError):
        for data in iter(lambda: peer.recv(65536), b""):
            say(id, port, base64.b64encode(data).decode())
    say(id, port, "-")
def accept(server, port):
    while True:
        peer = server.accept()[0]
        run(serve, str(next(ids)), port, peer)
        del peer
for port in sys.argv[1:]:
    server = socket.socket()
    server.bind(("127.0.0.1", int(port)))
    server.listen(64)
    run(accept, server, port)
say("ready")
for line in sys.stdin:
    id, _, data = line.split()
    with contextlib.suppress(OSError, KeyError):
        peers.pop(id).shutdown(socket.SHUT_WR) if data == "-" else peers[id].sendall(base64.b64decode(data))`;

const relay = `node=$0 python=$1; shift
if command -v python3 >/dev/null; then exec python3 -I -c "$python" "$@"; fi
NODE_OPTIONS= exec node -e "$node" "$@"`;

/** Serves these ports of the host's loopback inside. The relay's reports are not trusted. */
export async function linkPorts(
  ports: readonly number[],
  spawn: (argv: string[]) => Promise<Process>,
  defer: Defer,
): Promise<void> {
  const { stdin, stdout, stderr, exited } = await spawn([
    "/bin/sh",
    "-c",
    relay,
    inNode,
    inPython,
    ...ports.map(String),
  ]);
  const sockets = new Map<string, Socket>();
  defer(() => {
    for (const socket of sockets.values()) socket.destroy();
  });
  let complaint = "";
  stderr.on("data", (chunk: Buffer) => (complaint = (complaint + chunk).slice(-500)));

  function open(id: string, port: number): void {
    const say = (data: string): void => void stdin.write(`${id} ${port} ${data}\n`);
    const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true });
    sockets.set(id, socket);
    socket.on("data", (data: Buffer) => say(data.toString("base64")));
    socket.on("end", () => say("-")).on("error", () => say("-"));
    socket.on("close", () => sockets.delete(id));
  }

  await new Promise<void>((resolve, reject) => {
    createInterface({ input: stdout }).on("line", (line) => {
      const [id = "", port, data] = line.split(" ");
      if (id === "ready") resolve();
      else if (data === "-") sockets.get(id)?.end();
      else if (data) sockets.get(id)?.write(data, "base64");
      else if (ports.includes(Number(port)) && !sockets.has(id) && sockets.size < 256) open(id, Number(port));
    });
    const problem = "To reach a port of this machine, this environment needs python3 or node in the image";
    void exited.then(() => reject(new LacunaError("unsupported", `${problem} (${complaint.trim()}).`)));
  });
}
