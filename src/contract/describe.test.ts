import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { expect, test } from "vitest";
import type { z } from "zod";
import { tempDir } from "../../test/support/temp.ts";
import { Agent, contract } from "./fixtures/agent.ts";
import { Account, Shop } from "./fixtures/shop.ts";
import { propertiesOf, reachable } from "./shape.ts";

const names = (members: readonly { name: string }[] | undefined) => members?.map(({ name }) => name);

class Wired extends Agent {
  command?: Command;
  schema?: z.ZodObject;
  go(): Promise<void> {
    return this.act();
  }
}

test("nothing hidden, static or symbol-keyed reaches the model", async () => {
  const shop = new Shop();
  const { agent, shapes } = await contract(shop.pick());
  expect(agent.declarations).toMatchInlineSnapshot(`
    "class Shop {
      account: Account
      readonly orders: Order[]
      /** Greets a customer.
      @param name - what they like to be called */
      greet(name: string): Promise<string>
      /** Picks an account. */
      pick(): Promise<Account>
    }
    class Account {
      balance: number
      readonly label: string
      /** Closes the account. @confirm */
      close(reason: string): Promise<boolean>
    }
    interface Order {
      id: string
    }"
  `);
  const checked = reachable(shapes.all).flatMap((definition) => names(propertiesOf(definition)));
  expect([checked, agent.doc(shop), agent.doc(Account), agent.doc("Order")].join()).not.toMatch(
    /pin|ledger|token|registry|cardNumber|send|Iterator/,
  );
  expect(agent.doc("Account.pin")).toBeUndefined();
  expect(names(agent.membersOf(shop))).toEqual(["account", "orders", "greet", "pick", "context"]);
  expect(names(agent.membersOf({ id: "1", cardNumber: "4" }))).toEqual(["id"]);
  expect(agent.membersOf({ id: "1" })).toBeUndefined();
  expect(agent.confirms).toBe(true);
  expect(agent.membersOf(shop.account)).toContainEqual({
    name: "close",
    kind: "method",
    readonly: false,
    async: false,
    confirm: true,
  });
});

test("a subclass shows no more than is declared, and a namesake shows nothing", async () => {
  const { agent } = await contract(new Shop().pick());
  const Savings = class extends Account {
    private rate = 1;
  };
  const namesakes = {
    Account: class {
      private balance = 1;
    },
  };
  expect(names(agent.membersOf(new Savings()))).toEqual(["balance", "label", "close"]);
  expect(agent.membersOf(new namesakes.Account())).toBeUndefined();
});

test("twins that differ only in what they hide are both unknown", async () => {
  const open = (() => {
    class Vault {
      key = "a";
    }
    return new Vault();
  })();
  const shut = (() => {
    class Vault {
      private key = "a";
    }
    return new Vault();
  })();
  class Keeper extends Agent {
    vault = open;
    go = (): Promise<void> => this.act();
  }
  const { agent } = await contract(new Keeper().go());
  expect([agent.membersOf(open), agent.membersOf(shut)]).toEqual([undefined, undefined]);
});

test("an override does not shed @confirm or @hidden", async () => {
  class Joint extends Account {
    override token = "";
    override close(): boolean {
      return true;
    }
  }
  class Bank extends Agent {
    account: Account = new Joint();
    go = (): Promise<void> => this.act();
  }
  const bank = new Bank();
  const members = (await contract(bank.go())).agent.membersOf(bank.account);
  expect(names(members)).not.toContain("token");
  expect(members?.find(({ name }) => name === "close")?.confirm).toBe(true);
});

test.each([["private send"], ["#send"]])("@confirm on a hidden method is refused, not ignored: %s", async (member) => {
  // In a file of its own, since it spoils the contracts of its whole file.
  const file = join(tempDir(), "till.mts");
  const base = new URL("fixtures/agent.ts", import.meta.url);
  writeFileSync(
    file,
    `import { Agent } from ${JSON.stringify(fileURLToPath(base))};
    export class Till extends Agent {
      /** @confirm */
      ${member}(): void {}
      go(): Promise<void> { return this.act(); }
    }`,
  );
  const { Till } = await import(file);
  await expect(contract(new Till().go())).rejects.toMatchObject({
    code: "contract",
    message: expect.stringMatching(/Till\.#?send is tagged @confirm/),
  });
});

test("doc() finds objects, methods, paths and the base class's members", async () => {
  const shop = new Shop();
  const { agent } = await contract(shop.pick());
  for (const subject of [shop.account, shop.account.close, "Account", "this.account.close"]) {
    expect(agent.doc(subject)).toContain("close(reason: string): Promise<boolean>");
  }
  expect(agent.doc({ id: "1" })).toContain("interface Order");
  expect(agent.doc("context")).toContain("interface Block");
  expect(agent.doc("Nothing")).toBeUndefined();
});

test("a library's types do not flood the prompt", async () => {
  const { agent } = await contract(new Wired().go());
  expect(agent.declarations.length).toBeLessThan(2000);
  expect(agent.declarations).toContain('// Command is from "commander".');
  expect(agent.doc("Command.parseAsync")).toContain("parseAsync(");
});
