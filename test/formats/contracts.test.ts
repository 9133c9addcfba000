import { join } from "node:path";
import { scripted } from "lacuna/testing";
import { expect, test } from "vitest";
import { copyOf, expectNewerRefused } from "./support.ts";

// `built/teller.js` has lost its types and comments, so all that is known of them comes from the built contracts.
const tellerIn = async (folder: string) => (await import(join(folder, "built/teller.js"))).Teller;

test("built contracts of format 1 give the prompt, the result's type, and the hidden and guarded members", async () => {
  const Teller = await tellerIn(copyOf("built"));
  const receipt = { kind: "sale", cents: 250, day: "2026-01-02T00:00:00Z" };
  const model = scripted([
    { value: { ...receipt, cents: 0 } },
    { value: receipt },
    "await this.openDrawer()",
    'finish("17")',
    "finish(prices[0] + prices[1] + this.fee)",
  ]);
  await using teller = new Teller({ model });
  expect(await teller.read("Tea")).toEqual({ ...receipt, day: new Date(receipt.day) });
  expect(await teller.total([3, 4])).toBe(17);

  const [read, tooLow, total, denied, wrongType] = model.requests;
  expect(read.text).toMatch(/You work at a till.*Read the receipt/s);
  expect(tooLow.last).toContain("at least 1");
  expect(total.text).toContain("openDrawer(): Promise<string>");
  expect(total.text).not.toContain("combination");
  expect(denied.last).toMatch(/approv/);
  expect(wrongType.last).toContain("number");
});

test("newer contracts are refused", async () => {
  const folder = copyOf("built");
  const Teller = await tellerIn(folder);
  await expectNewerRefused(join(folder, "built/lacuna.contracts.json"), () =>
    new Teller({ model: scripted([]) }).read("Tea"),
  );
});
