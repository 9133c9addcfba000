import { type ScriptedModel, scripted } from "lacuna/testing";

/** A script, and no model, so that the example runs without a key. It asks for a refund if the message has that word. */
export function standIn(): ScriptedModel {
  return scripted(({ last }) => {
    if (last.includes("approval is pending")) return 'finish("A manager will look at your refund.")';
    const answer = 'finish(this.orders[0].refund ? "Your order is refunded." : "Your order is not refunded.")';
    if (last.includes("This task goes on")) return answer;
    return `say("Let me look at your order.");
      const [order] = this.orders;
      if (message.includes("refund") && !order.refund) await this.refund(order.id);
      ${answer}`;
  });
}
