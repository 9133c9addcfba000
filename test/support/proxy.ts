import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { onTestFinished, vi } from "vitest";

/**
 * A loopback HTTP proxy, named in `HTTP_PROXY` and `HTTPS_PROXY` for this test. Whatever host it is asked for, it
 * connects to that port of 127.0.0.1. With `refuse`, it answers with that status.
 */
export async function proxy({ login = "", refuse = 0 } = {}) {
  const asked: string[] = [];
  const logins: (string | undefined)[] = [];
  const sockets = new Set<Socket>();
  const server = createServer((request, response) => {
    asked.push(`${request.method} ${request.url}`);
    logins.push(request.headers["proxy-authorization"]);
    if (refuse) return void response.writeHead(refuse).end();
    const { port, pathname, search } = new URL(request.url!);
    const { method, headers } = request;
    const onward = forward({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connection", (socket) => sockets.add(socket));
  server.on("connect", (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    logins.push(request.headers["proxy-authorization"]);
    if (refuse) return void socket.end(`HTTP/1.1 ${refuse} Refused\r\n\r\n`);
    const onward = connect(Number(request.url!.split(":").at(-1)), "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(onward).pipe(socket);
    });
    sockets.add(onward.on("error", () => socket.destroy()));
    socket.on("error", () => onward.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://${login && `${login}@`}127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const name of ["http_proxy", "https_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, url);
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
    vi.unstubAllEnvs();
  });
  return { url, asked, logins };
}
