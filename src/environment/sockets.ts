import type { Socket } from "node:net";

/** A server's open connections. A tracked one neither keeps the process alive nor crashes it with an error. */
export function socketSet(): { sockets: Set<Socket>; track(socket: Socket): Socket } {
  const sockets = new Set<Socket>();
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket
      .unref()
      .on("error", () => {})
      .on("close", () => sockets.delete(socket));
  };
  return { sockets, track };
}
