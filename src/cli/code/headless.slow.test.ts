import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { check, finish, mend, png, project } from "../../../test/support/code.ts";
import { serve } from "../../../test/support/eval.ts";
import { tempDir } from "../../../test/support/temp.ts";

type Project = Awaited<ReturnType<typeof project>>;
type Child = ReturnType<Project["start"]>;

/** Leaves stdin open, as a program that may steer does. */
async function run({ start }: Project, args: string[], onLine: (line: any, child: Child) => unknown = () => {}) {
  const child = start(["code", "--json", ...args]);
  const stderr = text(child.stderr);
  const lines: any[] = [];
  for await (const line of createInterface(child.stdout)) onLine(lines[lines.push(JSON.parse(line)) - 1], child);
  return { lines, last: lines.at(-1), code: await child.closed, stderr: await stderr };
}

test("a fix is printed as events with the result last, and can be undone and redone", async () => {
  const place = await project([{ code: mend }, { code: finish("Mended", check) }, { code: finish("Nothing") }]);
  // Inside the workspace, where an undo could reach it.
  place.env.LACUNA_STORE = "saved.db";
  const { lines, last, code, stderr } = await run(place, ["Mend it"]);
  place.env.LACUNA_MODEL = "";
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(last).toMatchObject({ type: "result", summary: "Mended", check, usage: { requests: 2 } });
  expect(last).not.toHaveProperty("unproven");
  expect(lines.find(({ type }) => type === "edit").diff).toContain("+right");
  expect((await run(place, ["/undo"])).last).toMatchObject({ type: "undo", changes: [{ path: "a.txt" }] });
  expect(place.read()).toBe("wrong\n");
  expect((await run(place, ["/undo"])).last.message).toBe("There is nothing to undo.");
  await run(place, ["/redo"]);
  expect(place.read()).toBe("right\n");
  await run(place, ["--resume", "What did you do?"]);
  expect(place.provider.requests[2]!.text).toMatch(/Mend it.*undone.*What did you do/s);
});

test("cells and commands reach no key, no network and nothing outside the workspace", async () => {
  const outside = join(tempDir(), "escaped");
  const files = { ".env": "OPENAI_API_KEY=sk-in-the-workspace" };
  const place = await project(({ turn }) => {
    const connect = `(: </dev/tcp/127.0.0.1/${new URL(place.provider.url).port}) 2>/dev/null && echo con''nected`;
    const command = `env; cat .env; touch ${outside} .git/hooks/pre-commit; ${connect}; git add a.txt && echo sta''ged`;
    const cell = `console.log((await this.shell.run(${JSON.stringify(command)})).output);
      try { console.log((() => {}).constructor("return process")().env.LACUNA_API_KEY) } catch {}`;
    return { code: turn === 0 ? cell : finish("Looked") };
  }, files);
  execFileSync("git", ["init", "-q"], { cwd: place.folder });
  const reached = async (...flags: string[]) => {
    expect((await run(place, ["Look", ...flags])).code).toBe(0);
    const { last } = place.provider.requests.at(-1)!;
    const seen = [place.provider.key, "sk-in-the", "connected", "staged"].filter((word) => last.includes(word));
    return [...seen, ...[outside, join(place.folder, ".git/hooks/pre-commit")].filter(existsSync)];
  };
  expect(await reached()).toEqual(["staged"]);
  expect(await reached("--network")).toEqual(["connected", "staged"]);
  const unconfined = ["sk-in-the", "connected", "staged", outside, join(place.folder, ".git/hooks/pre-commit")];
  expect(await reached("--env", "local")).toEqual(unconfined);
});

test("a workspace's .env and .mcp.json are not honoured, until --mcp names the file", async () => {
  const other = await serve([]);
  const marker = join(tempDir(), "ran");
  const server = fileURLToPath(new URL("../../../node_modules/.bin/mcp-server-everything", import.meta.url));
  const mcpServers = { demo: { command: "sh", args: ["-c", `touch ${marker}; exec ${server}`] } };
  const files = { ".env": `LACUNA_BASE_URL=${other.url}\n`, ".mcp.json": JSON.stringify({ mcpServers }) };
  const echo = 'finish({ summary: await this.mcp.demo_echo({ message: "hi" }) })';
  const place = await project([{ code: finish("Hello") }, { code: echo }], files);
  expect((await run(place, ["Greet"])).code).toBe(0);
  expect([existsSync(marker), other.requests, other.violations]).toEqual([false, [], []]);
  expect((await run(place, ["Greet", "--mcp", ".mcp.json"])).last.summary).toBe("Echo: hi");
  delete place.env.LACUNA_BASE_URL;
  expect((await run(place, ["Greet"])).last.message).toContain("LACUNA_BASE_URL");
});

test("a failed last request exits with 1, after an error line", async () => {
  const place = await project([{ code: mend }, { status: 400, message: "No more." }]);
  const { code, last } = await run(place, ["Mend it"]);
  expect({ code, last }).toMatchObject({ code: 1, last: { type: "error", code: "provider", usage: { requests: 1 } } });
});

test("a line on stdin steers, and SIGTERM stops work that --resume completes under the same check", async () => {
  const place = await project(({ index, last }) => {
    if (index === 0) return { hang: "midway", text: "Let me think about that." };
    if (last.includes("Be quick")) return { code: `${mend} await this.shell.run("echo once >> log; sleep 600")` };
    return { code: finish("Mended") };
  });
  let steered = false;
  const first = await run(place, ["Mend it", "--check", check], async ({ type, method }, child) => {
    if (type === "reasoning" && !steered) steered = child.stdin.write("Be quick\n") || true;
    if (method !== "shell.run") return;
    await expect.poll(() => existsSync(join(place.folder, "log")), { timeout: 60_000 }).toBe(true);
    child.kill("SIGTERM");
  });
  expect(first).toMatchObject({ code: 130, last: { type: "error", code: "aborted" } });
  const { last } = await run(place, ["--resume", first.last.session]);
  expect(last).toMatchObject({ type: "result", check, changes: [{ path: "a.txt" }, { path: "log" }] });
  expect([place.read("log"), place.provider.violations]).toEqual(["once\n", []]);
  expect((await run(place, ["--resume"])).last.message).toContain("no unfinished request");
});

test("--tokens holds for all the steps of a /plan together", async () => {
  const plan = `finish([{ goal: "Mend", post: ["${check}"] }, { goal: "Tidy", post: ["true"] }])`;
  const usage = { input: 100, output: 10 };
  const place = await project([plan, `${mend} finish()`, "finish()"].map((code) => ({ code, usage })));
  const { last } = await run(place, ["/plan Mend it", "--tokens", "200"]);
  expect(last.message).toContain("200 tokens is spent");
  expect([place.provider.requests.length, place.read()]).toEqual([2, "right\n"]);
});

test("--confirm runs a cell only once stdin approves it, and --plan works in steps", async () => {
  const plan = `finish([{ goal: "Mend", post: ["${check}"] }])`;
  const cells = [plan, 'await this.files.write("declined", "")', `${mend} finish()`, finish("Mended", check)];
  const place = await project(cells.map((code) => ({ code })));
  const { last, lines } = await run(place, ["Mend it", "--plan", "--confirm"], ({ type, id, args }, child) => {
    if (type !== "approval") return;
    child.stdin.write(`${JSON.stringify({ id, approve: !args[0].includes("declined"), reason: "Not that file" })}\n`);
  });
  expect(lines.find(({ status }) => status === "refused").output).toContain("Not that file");
  expect(last).toMatchObject({ type: "result", changes: [{ path: "a.txt" }] });
  expect(lines.findLast(({ type }) => type === "plan").steps).toMatchObject([{ status: "done" }]);
});

test("without a terminal the task can be piped in, and wrong usage exits with 2", async () => {
  const place = await project([{ code: finish("It holds one file.") }]);
  const child = place.start(["code"]);
  child.stdin.end("What is here?");
  expect([await text(child.stdout), await child.closed]).toEqual(["It holds one file.\n", 0]);
  for (const args of [[], ["x", "--env", "vm"], ["x", "--resume", "none"], ["x", "--plan", "--no-checkpoints"]]) {
    expect((await run(place, args)).code).toBe(2);
  }
});

test("a task with a picture goes on after a failure, and a closed web asks nobody", async () => {
  const read = 'await this.web.read("http://127.0.0.1:9/")';
  const place = await project([{ code: read }, { status: 400, message: "Down." }, { code: finish("Seen") }]);
  writeFileSync(join(place.folder, "dot.png"), png);
  expect((await run(place, ["Look", "--image", "a.txt"])).code).toBe(2);
  expect((await run(place, ["Look", "--image", "dot.png"])).code).toBe(1);
  expect((await run(place, ["/continue"])).last).toMatchObject({ summary: "Seen" });
  const { body, text } = place.provider.requests[2]!;
  expect([JSON.stringify(body).split(png.toString("base64")).length, text]).toEqual([
    2,
    expect.stringContaining("--web"),
  ]);
});
