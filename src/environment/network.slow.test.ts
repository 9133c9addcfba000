// Every address here is that of a server which the test starts.
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { findProgram } from "./host.ts";
import { type ConfinedOptions, docker, type Environment, sandbox } from "./index.ts";

const image = process.env.LACUNA_TEST_IMAGE;
const ownAddress = Object.values(networkInterfaces())
  .flat()
  .find((one) => one?.family === "IPv4" && !one.internal)?.address;

async function serve(body: string, host = "127.0.0.1"): Promise<number> {
  const server = createServer((_request, response) => response.end(body)).listen(0, host);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

const kinds = {
  "a sandbox with slirp4netns": sandbox,
  "a sandbox without it"(options: ConfinedOptions) {
    const bin = tempDir();
    symlinkSync(findProgram("bwrap") ?? "", join(bin, "bwrap"));
    vi.stubEnv("PATH", bin);
    return sandbox({ ...options, env: { PATH: "/usr/bin:/bin" } });
  },
  "a container": (options: ConfinedOptions) => docker({ ...options, image: image ?? "" }),
};
const isMissing = { "a sandbox with slirp4netns": !findProgram("slirp4netns"), "a container": !image };

afterEach(() => vi.unstubAllEnvs());

for (const [name, create] of Object.entries(kinds)) {
  describe.skipIf(isMissing[name as keyof typeof isMissing])(name, () => {
    async function open(options: ConfinedOptions): Promise<Environment> {
      const environment = create({ workspace: false, ...options });
      onTestFinished(() => environment[Symbol.asyncDispose]());
      await environment.workspace();
      vi.unstubAllEnvs();
      return environment;
    }

    /** The test image has no server, but a container with a relay has this machine's Node. */
    async function listen(environment: Environment, port: number, host: string, body: string) {
      const inContainer = "set -- /.lacuna/node/ld-* --library-path /.lacuna/node /.lacuna/node/node";
      const source = `require("http").createServer((q, r) => (r.write("${body}"), q.pipe(r))).listen(${port}, "${host}", console.log)`;
      const node = name === "a container" ? inContainer : `set -- ${process.execPath}`;
      const server = await environment.spawn(`${node}; exec "$@" -e '${source}'`);
      await Promise.race([once(server.stdout, "data"), server.exited.then((code) => expect(code).toBe("running"))]);
      return server;
    }

    it("has ports of its own under outbound, a way out, and only the named ports of the host", async () => {
      const [taken, named, outside] = [await serve("host"), await serve("named"), await serve("outside", ownAddress)];
      const options = { network: "outbound", hostPorts: [named] } as const;
      const [a, b] = [await open(options), await open(options)];
      const get = async (environment: Environment, flags: string) =>
        (await environment.exec(`curl -sf ${flags}`)).stdout;
      expect(await get(a, `http://127.0.0.1:${taken}`)).toBe("");
      expect(await get(a, `--noproxy '' http://127.0.0.1:${taken}`)).toBe("");
      await Promise.all([listen(a, taken, "127.0.0.1", "a"), listen(b, taken, "127.0.0.1", "b")]);
      expect([await get(a, `http://localhost:${taken}`), await get(b, `http://localhost:${taken}`)]).toEqual([
        "a",
        "b",
      ]);
      expect(await get(a, `--noproxy '*' http://127.0.0.1:${named}`)).toBe("named");
      expect(await get(a, `http://${ownAddress}:${outside}`)).toBe("outside");
      const direct = await get(a, `--noproxy '*' http://${ownAddress}:${outside}`);
      expect(direct).toBe(name === "a sandbox without it" ? "" : "outside");
    });

    it("shows a server to the host while it listens, on another port if its own is taken", async () => {
      const [taken, urls] = [await serve("host"), new Map<number, string>()];
      const environment = await open({ network: [], publish: ({ port, url }) => void urls.set(port, url) });
      const first = await listen(environment, taken, "::", "first");
      await vi.waitFor(() => expect([...urls.keys()]).toEqual([taken]), 20_000);
      const url = urls.get(taken) ?? "";
      const body = "x".repeat(1 << 20);
      expect(await (await fetch(url, { method: "POST", body })).text()).toBe(`first${body}`);

      first.kill();
      await vi.waitFor(() => expect(fetch(url)).rejects.toMatchObject({ cause: { code: "ECONNREFUSED" } }), 20_000);
      const free = Number(new URL(url).port);
      await listen(environment, free, "127.0.0.1", "second");
      await vi.waitFor(() => expect(urls.get(free)).toBe(url), 20_000);
      expect(await (await fetch(url)).text()).toBe("second");
    });
  });
}
