import { afterEach, expect, test, vi } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { placeOf } from "./place.ts";

afterEach(() => vi.unstubAllEnvs());

async function seen(env: string, variables?: string) {
  vi.stubEnv("APP_PORT", "80");
  vi.stubEnv("OPENAI_API_KEY", "key");
  const flags = { env, variables, checkpoints: false, store: "unused.db" };
  await using environment = placeOf(tempDir(), flags, undefined).environment;
  return (await environment.exec("echo $APP_PORT/$OPENAI_API_KEY")).stdout.trim();
}

test.each([
  ["local", undefined, "/"],
  ["local", "*", "80/"],
  ["sandbox", "APP_PORT", "80/"],
  ["sandbox", "APP_PORT,OPENAI_API_KEY", "80/key"],
])("--env %s with --variables %s gives commands %s", async (env, variables, expected) => {
  expect(await seen(env, variables)).toBe(expected);
});

test("--variables refuses a name that is not set, and * outside local", async () => {
  await expect(seen("local", "APP_PROT")).rejects.toThrow("APP_PROT, which is not set");
  await expect(seen("sandbox", "*")).rejects.toThrow("Name the variables");
});
