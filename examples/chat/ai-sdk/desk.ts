import { ToolLoopAgent, tool } from "ai";
import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { db, orders } from "../shop/db.ts";

export const deskFor = (customer: string) =>
  new ToolLoopAgent({
    model: "anthropic/claude-haiku-4.5",
    instructions: "You are the support desk of an online shop. Be brief, and look orders up before you speak of them.",
    tools: {
      orders: tool({
        description: "The customer's orders.",
        inputSchema: z.object({}),
        execute: () => db.select().from(orders).where(eq(orders.customer, customer)),
      }),
      refund: tool({
        description: "Refunds a delivered order, and says whether there was one.",
        inputSchema: z.object({ id: z.string() }),
        needsApproval: true,
        async execute({ id }) {
          const due = and(eq(orders.id, id), eq(orders.customer, customer), eq(orders.status, "delivered"));
          return (await db.update(orders).set({ status: "refunded" }).where(due)).rowsAffected > 0;
        },
      }),
    },
  });
