// Brings the gateway's port into an environment that cannot be let onto this machine's loopback, over a command's pipes.
import { connect, type Socket } from "node:net";
import { Duplex } from "node:stream";
import type { Environment } from "../../../environment/environment.ts";
import { callSource } from "../../../environment/host.ts";
import { LacunaError } from "../../../values/errors.ts";
import { untilAborted } from "../../../values/signal.ts";
import type { HarnessSetup } from "../../harness.ts";
import { Link } from "../../link.ts";

/** Bytes of one connection, in base64. Without any, it has closed. */
interface Packet {
  connection: number;
  data?: string;
}

const mostConnections = 256;

/** Outside Linux, containers run in a virtual machine. */
export const needsTunnel = ({ name, remote }: HarnessSetup["environmentKind"]): boolean =>
  remote || (name === "docker" && process.platform !== "linux");

/** Gives the port inside. */
export async function openTunnel(
  environment: Environment,
  port: number,
  signal: AbortSignal,
): Promise<{ port: number; close(): void }> {
  const relay = await environment.spawn(["node", "-e", callSource(relayMain, undefined)], {
    env: { NODE_OPTIONS: "" },
  });
  relay.stderr.resume();
  const sockets = new Map<number, Socket>();
  const open = (connection: number): void => {
    if (sockets.size >= mostConnections || sockets.has(connection)) return void link.tell("packet", { connection });
    const socket = connect({ host: "127.0.0.1", port, noDelay: true });
    sockets.set(connection, socket);
    socket.on("data", (bytes: Buffer) => link.tell("packet", { connection, data: bytes.toString("base64") }));
    socket.on("error", () => {}).on("close", () => sockets.delete(connection) && link.tell("packet", { connection }));
  };
  const packet = ({ connection, data }: Packet): void =>
    void (data ? sockets.get(connection)?.write(data, "base64") : sockets.get(connection)?.destroy());
  const pipes = Duplex.from({ readable: relay.stdout, writable: relay.stdin });
  const link = new Link(pipes, { open, packet });
  void relay.exited.then(() => pipes.destroy());
  const close = (): void => {
    relay.kill();
    for (const socket of sockets.values()) socket.destroy();
  };
  const fail = (): never => {
    const message = "This environment reaches the gateway through Node, which did not start there.";
    throw new LacunaError("unsupported", `${message} Use an image that has node, or set the harness's option install.`);
  };
  try {
    return { port: await untilAborted(link.call<number>("port", null).catch(fail), signal), close };
  } catch (error) {
    close();
    throw error;
  }
}

/** Sent as source, so it may use nothing from outside its own body. */
function relayMain(load: NodeJS.Require): void {
  const net: typeof import("node:net") = load("node:net");
  const readline: typeof import("node:readline") = load("node:readline");
  const send = (message: object): void => void process.stdout.write(`${JSON.stringify(message)}\n`);
  const sockets = new Map<number, Socket>();
  let count = 0;
  // An agent that ends all of its own Node processes by name would otherwise cut its own line.
  process.title = "lacuna-env";
  const server = net.createServer({ noDelay: true }, (socket) => {
    const connection = ++count;
    sockets.set(connection, socket);
    send({ name: "open", value: connection });
    socket.on("data", (bytes) => send({ name: "packet", value: { connection, data: bytes.toString("base64") } }));
    socket.on("error", () => {});
    socket.on("close", () => sockets.delete(connection) && send({ name: "packet", value: { connection } }));
  });
  const lines = readline.createInterface({ input: process.stdin }).on("close", () => process.exit());
  lines.on("line", (line) => {
    const { id, value } = JSON.parse(line);
    if (id) server.listen(0, "127.0.0.1", () => send({ id, value: (server.address() as { port: number }).port }));
    else if (value.data) sockets.get(value.connection)?.write(value.data, "base64");
    else sockets.get(value.connection)?.end();
  });
}
