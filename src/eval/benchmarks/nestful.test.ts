import { expect, test } from "vitest";
import { expectOracleAndNop, runBenchmark } from "../../../test/support/benchmarks.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { sharedData } from "../../../test/support/shared.ts";
import { scripted } from "../../testing/index.ts";
import { canonical } from "./nestful/sequence.ts";

const data = sharedData("nestful");
const request = { benchmark: "nestful", data };

withSamples(data)("the oracle passes every task and nop none", async () => {
  await expectOracleAndNop(request, 40);
});

const trip = {
  origin: "New York",
  destination: "Boston",
  departure_date: "01/15/2024",
  fare_type: "Economy",
  group_size: 1,
};
const find = { name: "Buses.FindBus", arguments: trip, label: "bus" };
const buy = (departure_time: string) => ({ name: "Buses.BuyBusTicket", arguments: { ...trip, departure_time } });

withSamples(data).each([
  ["other labels", [find, buy("$bus.departure_time$")], 1, 1],
  ["the wrong field", [find, buy("$bus.price$")], 0, 0.5],
  ["an invented value", [find, buy("10:00")], 0, 0.5],
  ["an extra call", [find, buy("$bus.departure_time$"), find], 0, 1],
  ["a reference to a later call", [buy("$bus.departure_time$"), find], 0, 0.5],
])("a plan with %s is scored as such", async (_, plan, score, partialMatch) => {
  const model = scripted([
    { text: `See [1] on the 5" screen:\n\`\`\`json\n${JSON.stringify(plan, null, 1)}\n\`\`\` [done]` },
  ]);
  const { results } = await runBenchmark({ ...request, harness: "tools", model, tasks: ["sgd-1"] });
  expect(results).toMatchObject([{ score, metrics: { partialMatch } }]);
  expect(model.requests[0]?.system).toContain("Buses.FindBus");
});

test("references to two calls of one API differ", () => {
  const plan = (label: string) => [find, { ...find, label: "back" }, buy(`$${label}.departure_time$`)];
  expect(canonical(plan("bus"))).not.toEqual(canonical(plan("back")));
});
