import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test/support/temp.ts";
import { check, runTasks, taskFolder, upper } from "./fixtures/tasks.ts";

test("attempts with an open network listen on one port at the same time", async () => {
  const [tasks, shared] = [tempDir(), tempDir()];
  const hold = `const fs = require("fs");
    require("net").createServer().listen(8080, () => {
      fs.writeFileSync("/shared/" + process.argv[1], "");
      setInterval(() => fs.readdirSync("/shared").length === 3 && process.exit(), 20);
    });`;
  for (const name of ["a", "b", "c"]) {
    const files = { "task.toml": "[verifier]\ntimeout_sec = 60", "tests/test.sh": check(`node -e '${hold}' ${name}`) };
    taskFolder({ ...upper, ...files }, join(tasks, name));
  }
  const environmentOptions = { mounts: [{ from: shared, to: "/shared", write: true }] };
  const attempts = await runTasks(tasks, { concurrency: 3, environmentOptions });
  expect(attempts.map(({ score }) => score)).toEqual([1, 1, 1]);
});
