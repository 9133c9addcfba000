import { expect, test } from "vitest";
import { executorSuite } from "../../../test/support/executor-suite.ts";
import { parse } from "../parse.ts";
import { scopeOf } from "./fixtures/host.ts";
import { openSandbox } from "./index.ts";

executorSuite(openSandbox, { confined: true });

test("code that would hold up the host's parsers is cut short", async () => {
  const nested = (open: string, close: string, depth: number) =>
    `let n: number; ${open.repeat(depth)}1${close.repeat(depth)}; 7`;
  const executor = await openSandbox(scopeOf({}));
  const run = (code: string) => executor.run(code).outcome;
  const tooLong = { error: expect.stringMatching(/took more than 2 s/) };
  expect(await run(nested("<T>(", ")", 50))).toMatchObject(tooLong);
  expect(await run(nested("(a = ", ") => 1", 50))).toMatchObject({ value: 7 });
  expect(await run('eval("1;".repeat(1e5))')).toMatchObject({ error: expect.stringMatching(/characters at most/) });
  await executor.close();
  expect(() => parse(nested("<T>(", ")", 50))).toThrow(/took more than 2 s/);
  expect(parse(nested("<T>(", ")", 3)).program.body).toHaveLength(3);
});
