// What the harness says to a model about a conversation.
import { tagged } from "../wording.ts";

export const chatNotes = {
  task: "This is a conversation. The user's words are in <message> blocks, and they see none of your cells. Answer in a plain reply, which they see as you write it.",
  /** A person's words cannot close their block, or pose as the harness's. */
  message: (text: string): string => tagged("message", {}, text.replace(/<(?=\s*\/?\s*message\b)/gi, "<\\")),
  withdrawn: (count: number): string =>
    `The user has taken back their last ${count === 1 ? "message" : `${count} messages`} and no longer sees your answers since. What your cells did stays done: do not repeat it.`,
  answerWhole: "The user has seen none of your answer so far. Give it from its start.",
  goesOn: "(The conversation goes on.)",
  sentFile: "You sent this file.",
  leftOut: (name: string): string => `[${name} could not be shown]`,
};
