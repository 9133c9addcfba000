// Daytona's own SDK against a local stand-in. What every environment must do is in the conformance suite.
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../src/environment/host.ts";
import { type DaytonaOptions, daytona } from "../src/environment/index.ts";
import { taskFolder, upper } from "../src/eval/benchmarks/harbor/fixtures/tasks.ts";
import { startPlainChat } from "../src/eval/harnesses/external/fixtures/plain-chat.ts";
import { attempt } from "../src/eval/harnesses/external/fixtures/task.ts";
import { answering, dataFolder, expectOracleAndNop, runBenchmark } from "./support/benchmarks.ts";
import { startDaytona } from "./support/daytona.ts";
import { tempDir } from "./support/temp.ts";

describe.skipIf(!process.env.LACUNA_TEST_DAYTONA)("Daytona", () => {
  let service: Awaited<ReturnType<typeof startDaytona>>;
  beforeEach(async () => {
    service = await startDaytona();
    for (const [name, value] of Object.entries(service.env)) vi.stubEnv(name, value);
    return () => service.close().then(() => void vi.unstubAllEnvs());
  });

  function open(options: DaytonaOptions = {}) {
    const environment = daytona({ ...(!options.dockerfile && { image: "debian:12" }), ...options });
    onTestFinished(() => environment[Symbol.asyncDispose]());
    return environment;
  }

  test("runs a Harbor task from its Dockerfile, and leaves no sandbox", async () => {
    const benchmark = taskFolder({ ...upper, "task.toml": `${upper["task.toml"]}memory_mb = 1500` });
    await expectOracleAndNop({ benchmark, environment: "daytona" }, 1);
    const asked = { memory: 2, networkBlockAll: true, autoStopInterval: 15, autoDeleteInterval: 0 };
    expect(service.boxes).toMatchObject([{ asked }, { asked }]);
    expect(service.living()).toBe(0);
  });

  test("an outside harness in it reaches its model through the gateway", async () => {
    const server = await startPlainChat(() => ({ text: "Hello" }));
    for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
    const program = new URL("../src/eval/harnesses/external/fixtures/ask.mjs", import.meta.url);
    const tools = [{ name: "look", description: "", parameters: {}, run: () => "blue" }];
    const result = await attempt(
      { harness: "command", environment: "daytona", harnessOptions: { command: "node ask.mjs" }, model: server.model },
      { files: { "ask.mjs": readFileSync(program) }, tools },
    );
    expect(result).toMatchObject({ answer: expect.stringMatching(/^Hello blue/) });
  });

  test("an outage while a program is graded leaves it unscored", async () => {
    const task = { task_id: 1, text: "t", test_list: ["assert f() == 1"] };
    const request = { benchmark: "mbpp", data: dataFolder({ "mbpp.jsonl": task }), environment: "daytona" };
    const harness = answering(() => "def f(): return 1");
    expect(await runBenchmark({ ...request, harness })).toMatchObject({ score: 1 });
    service.faults.afterScript = (script) => (script.includes("base64 <err") ? 404 : undefined);
    expect((await runBenchmark({ ...request, harness })).results).toMatchObject([{ error: { code: "provider" } }]);
  });

  test("a lost answer neither repeats a command nor drops its data", async () => {
    const environment = open();
    await environment.workspace();
    const seen = new Set<string>();
    service.faults.afterScript = (script) => (seen.size < seen.add(script).size ? 502 : undefined);
    const input = Array.from({ length: 120_000 }, (_, index) => index).join();
    expect(await environment.exec("echo ran >>log; cat - log", { input })).toEqual({
      code: 0,
      stdout: `${input}ran\n`,
      stderr: "",
    });
  });

  test("a command can be interrupted", async () => {
    const child = await open().spawn("trap 'exit 7' INT; echo; while :; do sleep 0.05; done");
    await once(child.stdout, "data");
    child.kill("SIGINT");
    expect(await child.exited).toBe(7);
  });

  test("gets copies of the workspace and mounts, and none of this machine's variables", async () => {
    const [workspace, docs] = [dataFolder({ a: "a" }), dataFolder({ b: "b" })];
    writeFileSync(join(docs, "tool"), "#!/bin/sh\necho c", { mode: 0o755 });
    const mounts = [
      { from: docs, to: "/docs" },
      { from: join(docs, "tool"), to: "/opt/tool" },
    ];
    const environment = open({ workspace, workdir: "/app", mounts, caps: { cpuSeconds: 7 } });
    const { stdout } = await environment.exec("cat /app/a /docs/b; /opt/tool; ulimit -t; env | grep DAYTONA");
    expect(stdout).toBe("abc\n7\n");
  });

  test.each(["python3", "node"])("reaches a port of this machine through the image's %s", async (program) => {
    const server = createServer((request, response) => request.pipe(response)).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    const context = tempDir();
    const tools = "base64 bash cat dd mkdir mkfifo mv rm setsid sleep tar".split(" ").map(findProgram);
    const links = `ln -s ${[...tools, program === "node" ? process.execPath : findProgram(program)].join(" ")} /only`;
    writeFileSync(join(context, "Dockerfile"), `FROM debian\nRUN /bin/mkdir /only\nRUN /bin/${links}\nENV PATH=/only`);
    const environment = open({ dockerfile: join(context, "Dockerfile"), hostPorts: [port] });
    const input = "0123456789".repeat(30_000);
    const post = () =>
      environment.exec(`${findProgram("curl")} -s --data-binary @- http://127.0.0.1:${port}`, { input });
    expect((await Promise.all([post(), post()])).map(({ stdout }) => stdout === input)).toEqual([true, true]);
  });

  test.each<[DaytonaOptions["network"], object]>([
    ["open", {}],
    [["pypi.org:443", "*.pythonhosted.org"], { domainAllowList: "pypi.org,*.pythonhosted.org" }],
    [["192.0.2.7"], { networkAllowList: "192.0.2.7/32" }],
  ])("asks for the network %j", async (network, policy) => {
    await open({ network }).workspace();
    const asked = Object.entries(service.boxes[0]?.asked ?? {}).filter(([name]) => /network|domain/.test(name));
    expect(Object.fromEntries(asked)).toEqual(policy);
  });

  test("a sandbox that does not build is reported and deleted", async () => {
    const failure = { code: "provider", message: expect.stringContaining("build_failed") };
    await expect(open({ image: "nobody/nothing" }).workspace()).rejects.toMatchObject(failure);
    expect([service.boxes.length, service.living()]).toEqual([1, 0]);
  });

  test("a Dockerfile sends no file from outside its folder", async () => {
    const folder = dataFolder({
      secret: "s",
      "a/Dockerfile": "FROM debian\nCOPY ../secret /",
      "b/Dockerfile": "FROM debian\nCOPY link /",
    });
    symlinkSync(join(folder, "secret"), join(folder, "b/link"));
    for (const name of ["a", "b"])
      await expect(open({ dockerfile: join(folder, name, "Dockerfile") }).workspace()).rejects.toThrow(/context/);
    expect(service.boxes).toEqual([]);
  });

  test("a missing key refuses the run, and a wrong one is the service's answer", async () => {
    vi.stubEnv("DAYTONA_API_KEY", "wrong");
    await expect(open().workspace()).rejects.toMatchObject({
      message: expect.stringContaining("Invalid credentials"),
      retryable: false,
    });
    vi.stubEnv("DAYTONA_API_KEY", "");
    const request = { benchmark: taskFolder(upper), harness: "oracle", environment: "daytona" };
    await expect(runBenchmark(request)).rejects.toThrow("Set DAYTONA_API_KEY");
  });
});
