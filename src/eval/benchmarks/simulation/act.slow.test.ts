import { expect } from "vitest";
import { runBenchmark } from "../../../../test/support/benchmarks.ts";
import { withSamples } from "../../../../test/support/samples.ts";
import { sharedData } from "../../../../test/support/shared.ts";
import { confinementStatus } from "../../../environment/confinement.ts";
import { scripted } from "../../../testing/index.ts";

const confined = (await confinementStatus()).ok;
const trip = `{ origin: "New York", destination: "Boston", departure_date: "01/15/2024", fare_type: "Economy", group_size: 1 }`;

const solutions = [
  [
    "bfcl",
    "parallel_0",
    `for (const [artist, duration] of [["Maroon 5", 15], ["Taylor Swift", 20]]) await this.tools.spotify_play({ artist, duration }); finish("Done.")`,
  ],
  [
    "bfcl-memory",
    "memory_0-customer-0",
    `const { keys } = await this.tools.archival_memory_list_keys();
    if (keys.length === 0) await this.tools.archival_memory_add({ key: "name", value: "Michael" });
    finish((await this.tools.archival_memory_retrieve({ key: "name" })).value)`,
  ],
  [
    "nestful",
    "sgd-1",
    `const trip = ${trip};
    finish(JSON.stringify([{ name: "Buses.FindBus", arguments: trip, label: "a" }, { name: "Buses.BuyBusTicket", arguments: { ...trip, departure_time: "$a.departure_time$" } }]))`,
  ],
  [
    "tau2-retail",
    "0",
    `const user_id = await this.tools.find_user_id_by_name_zip({ first_name: "yusuf", last_name: "Rossi", zip: "19122" });
    const [payment_method_id] = Object.keys((await this.tools.get_user_details({ user_id })).payment_methods);
    await this.tools.exchange_delivered_order_items({ order_id: "#W2378156", item_ids: ["1151293680", "4983901480"], new_item_ids: ["7706410293", "7747408585"], payment_method_id });
    finish("Done.")`,
  ],
  [
    "workbench",
    "email-0",
    `const [{ email_id }] = await this.tools.email_search_emails({ query: "nadia" });
    finish(await this.tools.email_delete_email({ email_id }))`,
  ],
  [
    "pinchbench",
    "task_09_files",
    `await this.shell.run("mkdir src; echo 'print(\\"Hello world\\")' > src/main.py; echo '# Project' > README.md; echo __pycache__ > .gitignore"); finish("Done.")`,
  ],
  ["ifeval", "1000", `finish("*a* *b* *c* " + "word ".repeat(300))`],
] as const;

for (const [benchmark, task, code] of solutions) {
  const data = sharedData(benchmark);
  const test = withSamples(data).skipIf(!confined);
  test(`a scripted model solves a task of ${benchmark} with sandboxed cells`, async () => {
    const models = { model: scripted(() => ({ code })), userModel: scripted(["I want an exchange.", "###STOP###"]) };
    const request = { benchmark, data, tasks: [task], harness: "act", environment: "sandbox", ...models };
    const { results } = await runBenchmark({ ...request, limits: { turns: benchmark === "bfcl-memory" ? 200 : 2 } });
    expect(results, models.model.requests.at(-1)?.last).toMatchObject([{ score: 1 }]);
  });
}
