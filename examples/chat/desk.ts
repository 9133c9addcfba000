import { and, eq } from "drizzle-orm";
import { Agent, type UserMessage } from "lacuna";
import { db, type Order, orders } from "./shop/db.ts";
import { model } from "./stand-in.ts";

/** You are the support desk of an online shop. Be brief, and look orders up before you speak of them. */
export class Desk extends Agent {
  private readonly db = db;

  constructor(private readonly customer: string) {
    super({ model, store: "chats.db", session: customer, approve: () => "later" });
  }

  /** The customer's orders. */
  async orders(): Promise<Order[]> {
    return this.db.select().from(orders).where(eq(orders.customer, this.customer));
  }

  /** Refunds a delivered order, and says whether there was one. @confirm */
  async refund(id: string): Promise<boolean> {
    const due = and(eq(orders.id, id), eq(orders.customer, this.customer), eq(orders.status, "delivered"));
    return (await this.db.update(orders).set({ status: "refunded" }).where(due)).rowsAffected > 0;
  }

  chat(message: UserMessage): Promise<string> {
    return this.act({}, { thread: "chat", message });
  }
}
