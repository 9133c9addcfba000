import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { readInput } from "../src/cli/input.ts";
import { fileOf, lacuna, serve } from "./support/eval.ts";
import { tempDir } from "./support/temp.ts";

const shop = fileURLToPath(new URL("fixtures/cli/till.ts", import.meta.url));

test("run prints the result to stdout and progress to stderr, and prompt shows what it sends", async () => {
  const provider = await serve([{ code: "finish(prices.reduce((a, b) => a + b) + this.fee)" }]);
  const file = join(tempDir(), "prices.json");
  writeFileSync(file, "\uFEFF[1,\r\n2]\r\n");
  const args = [shop, "makeTill.total", `@${file}`];
  const ran = await lacuna(["run", ...args, "--json"], provider.env);
  expect(ran).toMatchObject({ code: 0, stdout: "13\n", stderr: expect.stringContaining("prices.reduce") });
  const { system, messages } = JSON.parse((await lacuna(["prompt", ...args, "--json"])).stdout);
  expect([system, messages[0].text]).toEqual([provider.requests[0]!.system, provider.requests[0]!.last]);
});

test("an interrupt exits with 130, and the same command continues the call", async () => {
  const provider = await serve(({ index }) => {
    if (index === 1) first.child.kill("SIGINT");
    return [{ code: "kept = 42" }, { hang: true as const }, { code: "finish(kept)" }][index]!;
  });
  const args = ["run", shop, "Till.total", "[]", "--store", join(tempDir(), "s.db"), "--session", "s"];
  const first = lacuna(args, provider.env);
  expect((await first).code).toBe(130);
  expect(await lacuna(args, provider.env)).toMatchObject({ code: 0, stdout: "42\n" });
});

test("a store without a session names the flag", async () => {
  const args = ["run", shop, "Till.total", "[]", "--store", join(tempDir(), "s.db")];
  expect(await lacuna(args, (await serve([])).env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--session"),
  });
});

test("a bad key fails at once, naming its variable and not its value", async () => {
  const provider = await serve([]);
  const { code, stderr } = await lacuna(["run", shop, "Till.total", "[]"], {
    ...provider.env,
    LACUNA_API_KEY: "wrong-key-123456",
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining("LACUNA_API_KEY")]);
  expect(stderr).not.toContain("wrong-key-123456");
});

test.each([
  [["run", shop, "Till.totl"], /no method totl. It has: total/],
  [["run", shop, "Til.total"], /exports no class or function named Til/],
  [["run", shop, "Till.total", "[1,"], /Argument 1 cannot be read as JSON/],
  [["run", shop, "Till.total", "[0.12345678901234567, 9007199254740993]"], /9007199254740993, which would lose digits/],
  [["prompt", shop.replace("till", "eager"), "Till.total"], /asks a model as it is loaded/],
  [["run", "missing.ts", "A.b"], /no file missing.ts/],
  [["nonsense"], /unknown command/],
])("wrong usage exits with 2: %j", async (args, message) => {
  expect(await lacuna(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test("doctor reports a missing key by name", async () => {
  const { stdout, code } = await lacuna(["doctor"], {
    LACUNA_MODEL: "anthropic/claude-haiku-4-5",
    ANTHROPIC_API_KEY: "",
  });
  expect([code, stdout]).toEqual([1, expect.stringContaining("ANTHROPIC_API_KEY")]);
});

test("an @file is read as editors save it, or refused with the cause", async () => {
  expect(await readInput(fileOf("a", Buffer.from("\uFEFF“é”\r\nb\rc", "utf16le")))).toBe("“é”\nb\nc");
  await expect(readInput(fileOf("a", Buffer.from("\x93caf\xe9\x94", "latin1")))).rejects.toThrow(/a is not UTF-8/);
  await expect(readInput(fileOf("a", Buffer.from("no mark", "utf16le")))).rejects.toThrow(/a is not UTF-8/);
  await expect(readInput(tempDir())).rejects.toThrow(/cannot be read/);
});
