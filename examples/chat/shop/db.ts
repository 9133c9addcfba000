// The shop's own database, as it was before it had a chat.
import { drizzle } from "drizzle-orm/libsql";
import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const orders = sqliteTable("orders", {
  id: text().primaryKey(),
  customer: text().notNull(),
  item: text().notNull(),
  cents: integer().notNull(),
  status: text({ enum: ["shipped", "delivered", "refunded"] }).notNull(),
});

export type Order = typeof orders.$inferSelect;

export const db = drizzle({ connection: { url: "file:shop.db", timeout: 5000 } });

await db.$client.executeMultiple(`
  create table if not exists orders (id text primary key, customer text, item text, cents integer, status text);
  insert or ignore into orders values
    ('A-1001', 'ada', 'kettle', 3900, 'delivered'),
    ('A-1002', 'ada', 'teapot', 2400, 'shipped'),
    ('B-2001', 'bob', 'toaster', 5200, 'delivered');
`);
