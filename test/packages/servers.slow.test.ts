// Packages that need a browser or a database server, and a bundle that has no declarations beside it.
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { drizzle, type NodePgDatabase } from "drizzle-orm/node-postgres";
import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { build as bundle } from "esbuild";
import { Kysely, PostgresDialect } from "kysely";
import { Agent } from "lacuna";
import pg from "pg";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { build } from "../../src/contract/build.ts";
import { launchBrowser } from "../support/browser.ts";
import { noPostgres, postgresUrl } from "../support/postgres.ts";
import { tempDir } from "../support/temp.ts";
import { play, serve } from "./support.ts";

class Tester extends Agent {
  /** Place an order. */
  order(page: Page, url: string): Promise<string[]> {
    return this.act({ page, url });
  }
}

test("Playwright fills in a form and reads the page", async () => {
  const server = await serve((path) => ({
    body: path.includes("?") ? "<h1>Thanks</h1><li>a<li>b" : "<form><input name=item><button>Order</button></form>",
  }));
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const { result, outputs } = await play(
    (options) => new Tester(options).order(page, server.url),
    "(await page.goto(url)).status()",
    "doc(page.getByRole('button'))",
    "doc(page.locator('input').fill)",
    "[page._channel, page.locator('input')._frame]",
    `await page.locator("input").fill("kettle");
     const [reply] = await Promise.all([
       page.waitForResponse((response) => response.url().includes("item")),
       page.getByRole("button", { name: /order/i }).click(),
     ]);
     await page.waitForSelector("h1");
     const items = await Promise.all((await page.locator("li").all()).map((item) => item.innerText()));
     finish([
       reply.request().method(),
       await page.$eval("h1", (heading) => heading.textContent),
       await page.evaluate((mark) => document.querySelectorAll("li").length + mark, "!"),
       ...items,
     ])`,
  );
  expect(outputs[0]).toBe("200");
  expect(outputs[1]).toMatch(/interface Locator[\s\S]*click\(/);
  expect(outputs[2]).toContain("fill(value: string");
  expect(outputs[3]).toBe("[undefined, undefined]");
  expect(result).toEqual(["GET", "Thanks", "2!", "a", "b"]);
  expect(server.requests).toContain("GET /?item=kettle");
});

const orders = pgTable("orders", { customer: text("customer").notNull(), cents: integer("cents").notNull() });

class Shop extends Agent {
  readonly pool: pg.Pool;
  readonly db: NodePgDatabase<{ orders: typeof orders }>;
  readonly orders = orders;
  readonly kysely: Kysely<{ orders: { customer: string; cents: number } }>;

  constructor(options: object, pool: pg.Pool) {
    super(options);
    this.pool = pool;
    this.db = drizzle(pool, { schema: { orders } });
    this.kysely = new Kysely({ dialect: new PostgresDialect({ pool }) });
  }

  /** Do the job. */
  work(): Promise<unknown> {
    return this.act<unknown>();
  }
}

test.skipIf(noPostgres)("pg, Drizzle and Kysely share a server, whose password does not show", async () => {
  const url = await postgresUrl();
  const pool = new pg.Pool({ connectionString: url });
  onTestFinished(() => pool.end());
  const { result, outputs, seen } = await play(
    (options) => new Shop(options, pool).work(),
    `const client = await this.pool.connect();
     await client.query("create table orders(customer text, cents int)");
     console.log(client, client.password, client.connectionParameters, this.pool, JSON.stringify(client));
     client.release()`,
    `await this.pool.query("select nope").catch((error) => error.code)`,
    `await this.db.insert(this.orders).values({ customer: "ann", cents: 12 });
     await this.kysely.updateTable("orders").set((eb) => ({ cents: eb("cents", "+", 1) })).execute();
     finish([await this.db.query.orders.findMany(), (await this.pool.query("select cents from orders")).rows])`,
  );
  expect(outputs[0]).toMatch(/^Client \{.*database/);
  expect(outputs[1]).toBe('"42703"');
  expect(result).toEqual([[{ customer: "ann", cents: 13 }], [{ cents: 13 }]]);
  expect(seen).not.toContain(new URL(url).password || url);
});

const program = `
import { integer, sqliteTable } from "drizzle-orm/sqlite-core";
import { drizzle } from "drizzle-orm/sqlite-proxy";
import { Agent } from "lacuna";
import { scripted } from "lacuna/testing";
import Stripe from "stripe";
const orders = sqliteTable("orders", { cents: integer("cents") });
class Billing extends Agent {
  stripe = new Stripe("sk_test_HIDDEN", { host: "127.0.0.1", port: Number(process.argv[2]), protocol: "http", telemetry: false });
  db = drizzle(async () => ({ rows: [[7]] }));
  orders = orders;
  /** Do the job. */
  work(): Promise<unknown> { return this.act<unknown>(); }
}
const model = scripted(\`const query = this.db.select({ n: this.orders.cents }).from(this.orders).limit(1);
  const hidden = [this.stripe._api, this.stripe.refunds._stripe, this.db.session, query.config, query.dialect, query.session];
  finish([await this.stripe.checkout.sessions.create({}), await query, hidden.filter(Boolean), doc(this.stripe.refunds)])\`);
console.log(JSON.stringify(await new Billing({ model }).work()));`;

test("a bundle with no packages and no compiler beside it goes by the names in its built contracts", async () => {
  const repository = fileURLToPath(new URL("../..", import.meta.url));
  const [root, elsewhere] = [tempDir(), tempDir()];
  mkdirSync(join(root, "node_modules"));
  symlinkSync(repository, join(root, "node_modules/lacuna"));
  for (const name of ["stripe", "drizzle-orm", "@types"])
    symlinkSync(join(repository, "node_modules", name), join(root, "node_modules", name));
  writeFileSync(join(root, "main.ts"), program);
  expect((await build({ root, out: elsewhere })).problems).toEqual([]);
  const outfile = join(elsewhere, "main.mjs");
  const banner = { js: 'import { createRequire as made } from "node:module"; const require = made(import.meta.url);' };
  await bundle({
    entryPoints: [join(root, "main.ts")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    banner,
    external: ["node-llama-cpp"],
  });
  const server = await serve(() => ({ body: { id: "cs_1" } }));
  const { stdout } = await promisify(execFile)(process.execPath, [outfile, String(server.port)], { cwd: elsewhere });
  expect(JSON.parse(stdout)).toEqual([{ id: "cs_1" }, [{ n: 7 }], [], expect.stringMatching(/not available.*create/)]);
});
