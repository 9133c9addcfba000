import { type Reply, scripted } from "lacuna/testing";

/** A script, and no model, so that the example runs without a key. It knows the words "order" and "refund". */
function script({ last }: { last: string }): Reply {
  const message = /<message>(.*)<\/message>/s.exec(last)?.[1];
  if (message !== undefined) {
    if (/refund/i.test(message)) return { code: 'await this.refund("A-1001")' };
    if (!/order/i.test(message)) return { text: "Hello! Ask me about your orders, or for a refund." };
    return {
      code: 'console.log((await this.orders()).map((o) => "Your " + o.item + " is " + o.status + ".").join(" "))',
    };
  }
  if (last.includes("approval is pending")) return { text: "I can refund the kettle. Please confirm." };
  if (last.includes('status="done">true')) return { text: "The kettle is refunded." };
  return { text: last.includes("<approval") ? "I have refunded nothing." : (last.split("\n")[0] ?? "") };
}

export const model = process.env.LACUNA_MODEL || scripted(script);
