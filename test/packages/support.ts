import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { scripted } from "lacuna/testing";
import { onTestFinished } from "vitest";

export interface Reply {
  body: unknown;
  status?: number;
  headers?: Record<string, string>;
}

/** A server on the loopback interface, which lists the requests that it has had. A text is sent as HTML. */
export async function serve(answer: (path: string, request: IncomingMessage) => Reply) {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    requests.push(`${request.method} ${request.url} ${await text(request)}`.trim());
    const { body, status = 200, headers } = answer(request.url ?? "", request);
    const isPage = typeof body === "string";
    response.writeHead(status, { "content-type": isPage ? "text/html" : "application/json", ...headers });
    response.end(isPage ? body : JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, requests };
}

/** Runs cells through a scripted model. `seen` is all that the model was sent and all that was logged. */
export async function play<T>(start: (options: object) => Promise<T>, ...cells: string[]) {
  const model = scripted(cells);
  const events: unknown[] = [];
  const result = await start({ model, onEvent: (event: unknown) => events.push(event) });
  const outputs = model.requests.slice(1).map(({ last }) => last);
  const seen = model.requests.at(-1)?.text + JSON.stringify(events);
  return { result, outputs, prompt: model.requests[0]?.text ?? "", seen };
}
