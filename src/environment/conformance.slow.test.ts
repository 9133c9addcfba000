import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { startDaytona } from "../../test/support/daytona.ts";
import { tempDir } from "../../test/support/temp.ts";
import { bundle } from "./fixtures/bundle.ts";
import { type DockerOptions, daytona, docker, local, sandbox } from "./index.ts";

const environments = { local, sandbox, docker, daytona };

const image = process.env.LACUNA_TEST_IMAGE;
if (!image) console.warn("Container tests are skipped: LACUNA_TEST_IMAGE is not set. See scripts/test-image.sh.");
const built = bundle(new URL("./index.ts", import.meta.url));
const sdk = process.env.LACUNA_TEST_DAYTONA;
if (sdk) fs.symlinkSync(dirname(sdk), join(dirname(built), "node_modules/@daytona"));

/** A command whose grandchild keeps adding to `file` for as long as it lives. */
const ticker = (file: string) => `(while echo >> ${file}; do sleep 0.02; done) &`;
const untilExists = (path: string) => vi.waitFor(() => fs.statSync(path), { timeout: 30_000, interval: 10 });
const untilStill = (path: string) =>
  vi.waitFor(async () => {
    const { size } = fs.statSync(path);
    await setTimeout(150);
    expect(fs.statSync(path).size).toBe(size);
  }, 30_000);

for (const kind of ["local", "sandbox", "docker", "daytona"] as const) {
  describe.skipIf((kind === "docker" && !image) || (kind === "daytona" && !sdk))(kind, () => {
    const workspace = join(fs.realpathSync(tmpdir()), `lacuna-test-${kind}-${randomUUID()}`);
    const place = kind === "daytona" ? { image: "debian:12", workdir: workspace } : { workspace };
    const options = { ...place, env: { SHARED: "all" }, ...(kind === "docker" && { image: image ?? "none" }) };
    const env = environments[kind](options);
    const at = (name: string) => join(workspace, name);
    let service: Awaited<ReturnType<typeof startDaytona>> | undefined;
    beforeAll(async () => {
      fs.mkdirSync(workspace);
      // The stand-in keeps that folder on this machine, where the tests can look at it.
      if (kind === "daytona") service = await startDaytona([{ from: workspace, write: true }]);
      for (const [name, value] of Object.entries(service?.env ?? {})) vi.stubEnv(name, value);
    });
    afterAll(async () => {
      await env[Symbol.asyncDispose]();
      await service?.close();
      vi.unstubAllEnvs();
      fs.rmSync(workspace, { recursive: true, force: true });
    });

    it("keeps outputs, exit code, folder and variables apart", async () => {
      fs.mkdirSync(at("a b"));
      const script = 'pwd; echo "$SHARED $OWN"; cat; echo oops > /dev/stderr; exit 3';
      const result = await env.exec(script, { cwd: "a b", env: { OWN: "it's\n$x" }, input: "é" });
      expect(result).toEqual({ code: 3, stdout: `${await env.workspace()}/a b\nall it's\n$x\né`, stderr: "oops\n" });
      expect((await env.exec('echo "[$OWN]"; cat')).stdout).toBe("[]\n");
    });

    it("lets no shell read an argument", async () => {
      const words = fc.sample(fc.string({ unit: fc.constantFrom(..."'\"$`\\\n *;-é😀a") }), { seed: 1, numRuns: 100 });
      const { stdout } = await env.exec(["sh", "-c", 'printf "%s\\0" "$@"', "sh", ...words]);
      expect(stdout.split("\0").slice(0, -1)).toEqual(words);
    });

    it("stays usable after a missing program, a missing folder, bad syntax and unread input", async () => {
      expect(await env.exec(["no-such-program"])).toMatchObject({
        code: 127,
        stderr: expect.stringContaining("no-such"),
      });
      expect((await env.exec("true", { cwd: "nowhere" })).code).toBe(127);
      expect((await env.exec("echo 'open")).code).toBe(2);
      await expect(env.exec("echo \0")).rejects.toMatchObject({ code: "invalid" });
      expect((await env.exec("true", { input: Buffer.alloc(1 << 20) })).code).toBe(0);
    });

    it("streams both ways while other commands run", async () => {
      const cat = await env.spawn(["cat"]);
      cat.stdin.write("one");
      await once(cat.stdout, "readable");
      expect(String(cat.stdout.read())).toBe("one");
      expect((await env.exec("echo beside")).stdout).toBe("beside\n");
      cat.stdin.end("two");
      expect(await cat.exited).toBe(0);
      expect(String(await buffer(cat.stdout))).toBe("two");
    });

    it("holds up a writer that nobody reads, and kills its whole group", async () => {
      const child = await env.spawn(`${ticker("group")} yes`);
      await untilExists(at("group"));
      await setTimeout(100);
      expect(child.stdout.readableLength).toBeLessThan(1 << 20);
      child.kill();
      expect(await child.exited).toBe(137);
      await untilStill(at("group"));
    });

    it("stops a command at its limits or on abort", async () => {
      expect(await env.exec("yes", { maxBytes: 4 })).toMatchObject({ stdout: "y\ny\n", stopped: "maxBytes" });
      expect(await env.exec("sleep 99 & sleep 99", { seconds: 0.05 })).toMatchObject({ code: 137, stopped: "seconds" });
      await expect(env.exec("sleep 99", { signal: AbortSignal.timeout(30) })).rejects.toMatchObject({
        code: "aborted",
      });
    });

    it("keeps /tmp and background work between commands, without waiting for it", async () => {
      const note = kind === "local" ? at("note") : "/tmp/note";
      const waiter = `(until [ -e go ]; do sleep 0.02; done; cat ${note} > seen; mv seen done) &`;
      expect((await env.exec(`echo kept > ${note}; ${waiter} echo started`)).stdout).toBe("started\n");
      await env.exec("echo > go");
      await untilExists(at("done"));
      expect(fs.readFileSync(at("done"), "utf8")).toBe("kept\n");
    });

    it("reads and writes any bytes under any name, within a cap", async () => {
      const bytes = Buffer.from(Uint8Array.from({ length: 1_000_000 }, (_, index) => index % 251));
      const name = "-new dir/it's $x\n.bin";
      await env.writeFile(name, bytes);
      expect(fs.readFileSync(at(name)).equals(bytes)).toBe(true);
      expect((await env.readFile(name, { maxBytes: bytes.length })).equals(bytes)).toBe(true);
      await expect(env.readFile(name, { maxBytes: bytes.length - 1 })).rejects.toMatchObject({ code: "limit" });
      await expect(env.readFile("absent")).rejects.toThrow(/absent: there is no such file/);
    });

    it("replaces a file in one step, keeping its mode and the link to it", async () => {
      fs.mkdirSync(at("bin"));
      fs.writeFileSync(at("bin/run"), "old");
      fs.chmodSync(at("bin/run"), 0o775);
      if (process.getuid?.() === 0) fs.chownSync(at("bin/run"), 65534, 65534);
      fs.symlinkSync("bin/run", at("link"));
      const reader = fs.openSync(at("bin/run"), "r");
      await env.writeFile("link", "newer");
      expect(fs.readFileSync(reader, "utf8")).toBe("old");
      fs.closeSync(reader);
      expect(fs.readlinkSync(at("link"))).toBe("bin/run");
      expect(fs.readdirSync(at("bin"))).toEqual(["run"]);
      expect(await env.stat("link")).toEqual({ kind: "file", size: 5, mode: 0o775 });
      expect(await env.stat("bin")).toMatchObject({ kind: "folder" });
      expect(await env.stat("absent")).toBeUndefined();
    });

    it("neither hangs on a pipe nor overwrites a folder", async () => {
      await env.exec("mkfifo pipe; mkdir folder");
      await expect(env.readFile("pipe")).rejects.toThrow(/not a regular file/);
      await expect(env.writeFile("folder", "x")).rejects.toThrow(/not a regular file/);
    });

    it("uploads a folder with its modes and links", async () => {
      const tests = tempDir();
      fs.writeFileSync(join(tests, "test.sh"), "#!/bin/sh\necho passed", { mode: 0o755 });
      fs.symlinkSync("test.sh", join(tests, "alias"));
      const target = kind === "local" ? at("tests") : "/tests";
      await env.upload(tests, target);
      expect((await env.exec([`${target}/alias`])).stdout).toBe("passed\n");
      await expect(env.upload(tests, `${target}/test.sh/below`)).rejects.toThrow(/Could not copy/);
    });

    it("ends everything when disposed", async () => {
      const other = environments[kind](options);
      const running = other.exec(`${ticker("disposed")} sleep 99`);
      await untilExists(at("disposed"));
      await other[Symbol.asyncDispose]();
      expect((await running).code).not.toBe(0);
      await untilStill(at("disposed"));
      await expect(other.exec("true")).rejects.toMatchObject({ code: "aborted" });
    });

    it.each(["idle", "killed"])("leaves nothing behind, and does not hold up, a host that is %s", async (fate) => {
      const command = ticker(fate) + (fate === "idle" ? "until [ -e idle ]; do :; done" : "sleep 99");
      const call = `m.${kind}(${JSON.stringify(options)}).exec(${JSON.stringify(command)})`;
      const host = spawn(process.execPath, ["-e", `import(${JSON.stringify(built)}).then((m) => ${call})`]);
      const closed = once(host, "close");
      await untilExists(at(fate));
      if (fate === "killed") host.kill("SIGKILL");
      expect(await closed).toEqual(fate === "idle" ? [0, null] : [null, "SIGKILL"]);
      await untilStill(at(fate));
      if (service) await vi.waitFor(() => expect(service?.boxes.at(-1)?.state).toBe("destroyed"), 30_000);
    });
  });
}

describe.skipIf(!image)("a container", () => {
  const open = (options: DockerOptions) => {
    const env = docker({ workspace: false, ...options });
    onTestFinished(() => env[Symbol.asyncDispose]());
    return env;
  };

  it("is built from a Dockerfile and starts in its WORKDIR", async () => {
    const dockerfile = join(tempDir(), "Dockerfile");
    fs.writeFileSync(dockerfile, `FROM ${image}\nWORKDIR /app\nCOPY Dockerfile .\nENV FROM_IMAGE=yes\n`);
    expect((await open({ dockerfile }).exec("pwd; ls; echo $FROM_IMAGE")).stdout).toBe("/app\nDockerfile\nyes\n");
  });

  it("changes neither an overlaid workspace nor a read-only mount", async () => {
    const [workspace, docs, logs] = [tempDir(), tempDir(), tempDir()];
    fs.writeFileSync(join(workspace, "a"), "a");
    const mounts = [
      { from: docs, to: "/docs" },
      { from: logs, to: "/logs", write: true },
    ];
    const env = open({ image, workspace, workdir: "/app", overlay: true, mounts });
    expect((await env.exec("cat a; rm a; echo > /docs/x; echo > /logs/x")).stdout).toBe("a");
    expect([workspace, docs, logs].map((folder) => fs.readdirSync(folder))).toEqual([["a"], [], ["x"]]);
  });

  it.each([false, true])("keeps the secrets in .env files from commands (overlay: %s)", async (overlay) => {
    const workspace = tempDir();
    const write = (name: string, text: string) => fs.writeFileSync(join(workspace, name), text);
    write(".env.test", "API_KEY=\n");
    execFileSync("sh", ["-c", "git init -q --template= && git add -A"], { cwd: workspace });
    for (const name of [".env", ".env.test"]) write(name, "API_KEY=canary0123456789\n");
    const look = "cat .env .env.test .git/info/exclude";
    const seen = await open({ image, workspace, workdir: "/app", overlay }).exec(look);
    expect([seen.stdout, seen.stderr]).toEqual(["API_KEY=\n\n/.env\n", ""]);
    expect(fs.readFileSync(join(workspace, ".env"), "utf8")).toContain("canary");
    const mounts = [{ from: join(workspace, ".env") }];
    if (!overlay) expect((await open({ image, workspace, mounts }).exec("cat .env")).stdout).toContain("canary");
  });

  it("follows the network policy", async () => {
    const serve = async (body: string) => {
      const server = createServer((_request, response) => response.end(body)).listen(0, "127.0.0.1");
      onTestFinished(() => server.close().closeAllConnections());
      await once(server, "listening");
      return `127.0.0.1:${(server.address() as AddressInfo).port}`;
    };
    const [listed, other] = [await serve("listed"), await serve("other")];
    const get = `curl -sf http://${listed}; curl -sf http://${other}; curl -sf --noproxy '' http://${other}`;
    expect((await open({ image, network: "open" }).exec(get)).stdout).toBe("listedotherother");
    expect((await open({ image }).exec(get)).stdout).toBe("");
    expect((await open({ image, network: [listed] }).exec(get)).stdout).toBe("listed");
  });

  it("keeps to its caps", async () => {
    const [free, capped] = [open({ image }), open({ image, caps: { memoryMb: 32, processes: 20, cpuSeconds: 7 } })];
    expect((await capped.exec("ulimit -t")).stdout).toBe("7\n");
    const allocate = "x=$(yes | head -c 48000000) && echo done";
    const fork = `for i in ${"x ".repeat(30)}; do sleep 1 & done; echo done`;
    for (const script of [allocate, fork]) {
      expect((await free.exec(["sh", "-c", script])).stdout).toBe("done\n");
      expect((await capped.exec(["sh", "-c", script])).stdout).toBe("");
    }
    expect(fs.existsSync("oom")).toBe(false);
  });
});
