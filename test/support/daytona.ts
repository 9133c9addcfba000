// A stand-in for Daytona, written from the OpenAPI files of its main API and of the toolbox in each sandbox. A sandbox is
// a local `sandbox()`, and a Dockerfile is replayed in it. It records a network policy, and applies none.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { z } from "zod";
import { type Environment, type Mount, sandbox } from "../../src/environment/index.ts";
import { replayOf } from "../../src/eval/benchmarks/harbor/dockerfile.ts";

const strings = z.record(z.string(), z.string());
const listOf = (most: number) => z.string().refine((list) => list.split(",").length <= most);
const createSandbox = z
  .strictObject({
    name: z.string(),
    snapshot: z.string(),
    buildInfo: z.strictObject({ dockerfileContent: z.string(), contextHashes: z.array(z.string()).optional() }),
    env: strings,
    labels: strings,
    target: z.string(),
    memory: z.int(),
    autoStopInterval: z.int(),
    autoDeleteInterval: z.int(),
    networkBlockAll: z.boolean(),
    networkAllowList: listOf(10),
    domainAllowList: listOf(20),
  })
  .partial()
  .refine((asked) => !(asked.networkAllowList && asked.domainAllowList) && !(asked.snapshot && asked.memory));
const executeRequest = z.strictObject({ command: z.string(), timeout: z.int().default(10) });

type Asked = z.infer<typeof createSandbox>;
type Box = { id: string; asked: Asked; state: string; errorReason?: string; inside?: Environment };
type Answer = [status: number, body: unknown];

const refusal = (statusCode: number, message: string): Answer => [statusCode, { statusCode, message }];

/** `mounts` let a test see a sandbox's files. */
export async function startDaytona(mounts: Mount[] = []) {
  const apiKey = randomUUID();
  const boxes: Box[] = [];
  const objects = new Map<string, Buffer>();
  const faults = {
    /** Given each script after it has run. A status takes the place of its answer. */
    afterScript: (_script: string): number | undefined => undefined,
  };

  async function boot(box: Box): Promise<void> {
    const { dockerfileContent = "FROM debian", contextHashes = [] } = box.asked.buildInfo ?? {};
    const context = mkdtempSync(join(tmpdir(), "lacuna-test-"));
    try {
      for (const hash of contextHashes) {
        execFileSync("tar", ["-x", "-C", context], { input: objects.get(`/builds/org/${hash}/context.tar`) });
      }
      writeFileSync(join(context, "Dockerfile"), dockerfileContent);
      const {
        workdir = "/root",
        env,
        actions,
      } = replayOf(join(context, "Dockerfile"), (reason) => {
        throw new Error(reason);
      });
      box.inside = sandbox({ workspace: false, workdir, env, mounts });
      for (const action of actions) await action(box.inside);
      if (box.state === "pending_build") box.state = "started";
    } catch (error) {
      Object.assign(box, { state: "build_failed", errorReason: String(error) });
    } finally {
      rmSync(context, { recursive: true });
    }
  }

  async function execute({ inside }: Box, body: unknown): Promise<Answer> {
    const { command, timeout } = executeRequest.parse(body);
    // The toolbox gives the command to a shell that leads a group, joins its outputs, and waits until they close.
    // In many images that shell starts with a warning.
    const child = await (inside as Environment).spawn("echo 'bash: warning: setlocale: LC_ALL, LANG'; exec bash 2>&1");
    const timer = setTimeout(() => child.kill(), timeout * 1000);
    child.stdin.end(command);
    const [result, exitCode] = await Promise.all([text(child.stdout), child.exited, text(child.stderr)]);
    clearTimeout(timer);
    const status = faults.afterScript(command);
    return status ? refusal(status, "The runner is away.") : [200, { exitCode, result }];
  }

  const shown = ({ id, asked, state, errorReason }: Box): Answer => [
    200,
    {
      ...{ organizationId: "org", user: "root", public: false, networkBlockAll: false, kvm: false, target: "us" },
      ...{ cpu: 1, gpu: 0, memory: 1, disk: 3, ...asked, id, state, errorReason, toolboxProxyUrl: `${url}/toolbox` },
    },
  ];

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { pathname } = new URL(request.url ?? "", url);
    const bytes = await buffer(request);
    if (pathname.startsWith("/builds")) {
      if (request.method === "PUT") objects.set(pathname, bytes);
      return [200, request.method === "PUT" ? "" : "<ListBucketResult><KeyCount>0</KeyCount></ListBucketResult>"];
    }
    if (request.headers.authorization !== `Bearer ${apiKey}`) return refusal(401, "Invalid credentials");
    const [, name] = /^\/(?:api\/sandbox|toolbox)\/([^/]+)/.exec(pathname) ?? [];
    const box = boxes.find(({ id, asked, state }) => (id === name || asked.name === name) && state !== "destroyed");
    if (name && !box) return refusal(404, `Sandbox ${name} not found`);
    const body = bytes.length > 0 ? JSON.parse(String(bytes)) : undefined;
    switch (`${request.method} ${name ? pathname.replace(name, "{id}") : pathname}`) {
      case "GET /api/object-storage/push-access": {
        const keys = { accessKey: "a", secret: "s", sessionToken: "t", region: "us" };
        return [200, { ...keys, storageUrl: url, organizationId: "org", bucket: "builds" }];
      }
      case "POST /api/sandbox": {
        const made: Box = { id: randomUUID(), asked: createSandbox.parse(body), state: "pending_build" };
        boxes.push(made);
        setImmediate(boot, made);
        return shown(made);
      }
      case "GET /api/sandbox/{id}":
        return shown(box as Box);
      case "POST /api/sandbox/{id}/last-activity":
        return [201, ""];
      case "DELETE /api/sandbox/{id}":
        await box?.inside?.[Symbol.asyncDispose]();
        return shown(Object.assign(box as Box, { state: "destroyed" }));
      case "POST /toolbox/{id}/process/execute":
        return execute(box as Box, body);
      default:
        return refusal(404, `Cannot ${request.method} ${pathname}`);
    }
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error) => refusal(400, String(error)));
    const isJson = typeof body !== "string";
    response.writeHead(status, { "content-type": isJson ? "application/json" : "application/xml" });
    response.end(isJson ? JSON.stringify(body) : body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const telemetry = { DAYTONA_OTEL_ENABLED: "false", DAYTONA_EXPERIMENTAL_OTEL_ENABLED: "false" };

  return {
    env: { DAYTONA_API_KEY: apiKey, DAYTONA_API_URL: `${url}/api`, NO_PROXY: "127.0.0.1", ...telemetry },
    boxes,
    faults,
    living: () => boxes.filter(({ state }) => state !== "destroyed").length,
    async close(): Promise<void> {
      await Promise.all(boxes.map(({ inside }) => inside?.[Symbol.asyncDispose]()));
      server.close().closeAllConnections();
    },
  };
}
