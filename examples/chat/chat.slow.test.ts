import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { launchBrowser } from "../../test/support/browser.ts";
import { startProvider } from "../../test/support/providers/index.ts";
import { bin, packedProject, quietEnv, run, toolchains } from "../../test/support/toolchains.ts";

const here = fileURLToPath(new URL(".", import.meta.url));
const read = (file: string) => readFileSync(join(here, file), "utf8");

/** The AI SDK's version as a route, with a script in place of its gateway's model. */
const twin = `import { scripted } from "lacuna/testing";
  export { GET, POST } from "../../../ai-sdk/route.ts";
  const model = scripted({ calls: [{ name: "refund", input: { id: "A-1001" } }] }, ({ last }) => ({ text: "It gave " + last }));
  globalThis.AI_SDK_DEFAULT_PROVIDER = { specificationVersion: "v3", languageModel: () => model } as never;`;

async function built() {
  const { dir, lacuna } = await packedProject();
  cpSync(here, dir, {
    recursive: true,
    filter: (path) => !/^(node_modules|\.next|.*\.db)/.test(path.slice(here.length)),
  });
  // The root is set only because this test keeps Next.js in a folder above.
  const root = `{ turbopack: { root: ${JSON.stringify(toolchains)} },`;
  writeFileSync(join(dir, "next.config.mjs"), read("next.config.mjs").replace("{", root));
  mkdirSync(join(dir, "app/api/twin"));
  writeFileSync(join(dir, "app/api/twin/route.ts"), twin);
  await run(dir, [lacuna, "build"]);
  await run(dir, [bin("next"), "build"]);
  return dir;
}

async function start(dir: string, port = "0", env = {}) {
  const server = spawn(bin("next"), ["start", "-H", "127.0.0.1", "-p", port], {
    cwd: dir,
    env: { ...quietEnv, LACUNA_MODEL: "", ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  const kill = async () => void (server.kill("SIGKILL"), await exited);
  onTestFinished(kill);
  let printed = "";
  server.stdout.on("data", (chunk) => (printed += chunk));
  const [url] = await vi.waitUntil(
    () => printed.includes("Ready") && /http:\/\/127\.0\.0\.1:\d+/.exec(printed),
    120_000,
  );
  return { url, port: new URL(url).port, kill };
}

test.skipIf(!toolchains)(
  "in a browser: a lookup, a refund across a restart, a reload, and a stream that is stopped",
  async () => {
    const dir = await built();
    let server = await start(dir);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const press = (name: string) => page.getByRole("button", { name }).click();
    const shown = () => page.getByRole("log").innerText();
    const sees = async (text: string) => {
      await page.getByText(text).waitFor();
      await page.getByRole("button", { name: "Send", disabled: false }).waitFor();
    };
    const say = async (text: string) => (await page.getByLabel("Message").fill(text), press("Send"));

    await page.goto(server.url);
    await say("Where are my orders?");
    await sees("Your kettle is delivered. Your teapot is shipped.");
    await say("Refund the kettle");
    await sees("Please confirm.");
    const waiting = await shown();
    expect(waiting).toContain("refund A-1001?");

    await server.kill();
    server = await start(dir, server.port);
    await page.reload();
    await sees("Please confirm.");
    expect(await shown()).toBe(waiting);
    await press("Approve");
    await sees("The kettle is refunded.");
    await say("And my orders now?");
    await sees("Your kettle is refunded.");
    const all = await shown();
    await page.reload();
    await sees("Your kettle is refunded.");
    expect(await shown()).toBe(all);
    expect(all).not.toMatch(/toaster|this\./);

    // This reply never ends, so whatever shows of it was streamed.
    const story = { text: `Once upon a time ${"there was a kettle, and ".repeat(20)}`, hang: "midway" } as const;
    const provider = await startProvider("compatible", [story, { text: "As you wish." }], { reasoning: false });
    onTestFinished(provider.close);
    await server.kill();
    server = await start(dir, server.port, provider.env);
    await say("Tell me a story");
    await page.getByText("Once upon").waitFor();
    await press("Stop");
    await vi.waitFor(
      async () => expect(await (await fetch(`${server.url}/api/chat`)).text()).toContain("Once upon"),
      60_000,
    );
    await say("Enough");
    await sees("As you wish.");
    expect(provider.violations).toEqual([]);

    // The version that the lines are counted against works with the same page.
    await page.route("**/api/chat", (route) => route.continue({ url: `${server.url}/api/twin` }));
    await page.reload();
    await say("Refund it again");
    await sees("refund A-1001?");
    await page.reload();
    await press("Approve");
    await sees("It gave false");
  },
);

test("the README has the present counts of lines, and Lacuna's is the lower", () => {
  const count = (...files: string[]) =>
    files.flatMap((file) => read(file).split("\n")).filter((line) => line.trim()).length;
  const [ours, theirs] = [count("desk.ts", "app/api/chat/route.ts"), count("ai-sdk/desk.ts", "ai-sdk/route.ts")];
  expect(read("README.md").match(/(?<=\| )\d+(?= \|$)/gm)).toEqual([`${ours}`, `${theirs}`]);
  expect(ours).toBeLessThan(theirs);
});
