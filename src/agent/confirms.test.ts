import { scripted } from "lacuna/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { Bound, Covered, Holder, InHash, InModule, OfFunction, paid } from "./fixtures/confirms.ts";

beforeEach(() => {
  paid.length = 0;
});

const cells = [
  "this.viaMap()",
  "this.viaInterface()",
  "this.viaLiteral()",
  "this.viaProperty()",
  "this.viaStatic()",
  "this.viaHash()",
  "this.viaNew()",
  "this.viaArgument(given)",
  "this.viaArgument(this.gateway())",
  "this.apply(); this.viaLater()",
  "Bank.wire(1)",
  "new Bank().pay(1)",
  "this.banks.get('fast').pay(1)",
  "this.card.charge(1)",
  "this.literal.charge(1)",
  "this.till.open(1)",
  "this.cheque().cash(1)",
  "this.gateway().charge(1)",
  "given.charge(1)",
];

describe.each(modes)("with sandbox: %s", (sandbox) => {
  test("a @confirm method asks once, wherever its object is held, and runs only if approved", async () => {
    const asked: string[] = [];
    const unpaid: number[] = [];
    // Each cell runs twice: it is denied, and then approved.
    const model = scripted(...cells.flatMap((cell) => [`${cell}; 0`, `${cell}; 1`]), "finish()");
    const approve = (): boolean => {
      const turn = model.requests.length - 1;
      asked.push(cells[Math.floor(turn / 2)] ?? "");
      if (turn % 2 === 1) unpaid.push(paid.length);
      return turn % 2 === 1;
    };
    await new Holder({ model, sandbox, approve, limits: { turns: 50 } }).go();
    expect(asked).toEqual(cells.flatMap((cell) => [cell, cell]));
    expect(unpaid).toEqual(cells.map((_, index) => index));
    expect(paid).toHaveLength(cells.length);
  });
});

test.each([
  [InHash, /InHash\.settle lets a cell run Loan\.grant.*`private Loan = Loan`.*tag InHash\.settle/],
  [InModule, /InModule\.settle lets a cell run charge.*`private` field/],
  [Bound, /Bound\.grant lets a cell run Loan\.grant.*before any cell runs/],
  [OfFunction, /OfFunction\.settle lets a cell run transfer.*no method/],
])("a method that cannot be guarded refuses the contract before any request: %#", async (Class, message) => {
  const model = scripted("this.settle()");
  await expect(new Class({ model }).go()).rejects.toMatchObject({
    code: "contract",
    message: expect.stringMatching(message),
  });
  expect(model.requests).toEqual([]);
});

test("a tag on the visible method covers what it calls, and what no cell reaches is free", async () => {
  const agent = new Covered({ model: scripted("await this.settle()", "finish()"), approve: () => false });
  await agent.go();
  expect(paid).toEqual([]);
  agent.forOwnUse();
  expect(paid).toEqual([1]);
});
