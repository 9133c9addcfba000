import { createInterface } from "node:readline";
import { decodeText } from "../../values/decode.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import type { Image } from "../../values/media.ts";
import { onAbort } from "../../values/signal.ts";
import { showProgress } from "../progress.ts";
import { visible } from "../text.ts";
import { UsageError } from "../usage.ts";
import { commandIn } from "./commands.ts";
import { type CodeEvent, Conversation, type Front, type Setup } from "./conversation.ts";
import { addressText, checkText, outcomeText } from "./words.ts";

const print = (line: object): void => console.log(JSON.stringify(line));

/** One task, with events as JSON Lines on stdout, and steering and verdicts on stdin. */
export async function runJson(setup: Setup, task: string, images: Image[], stop: AbortSignal): Promise<void> {
  const { session, folder } = setup;
  const asked = new Map<string, (answer: Awaited<ReturnType<Front["approve"]>>) => void>();
  let isClosed = false;
  const conversation = new Conversation(setup, {
    isAttended: false,
    show(event) {
      if (event.type === "edit") print({ type: "edit", path: event.path, diff: event.diff });
      else if (event.type !== "save" && event.type !== "media") print(event);
    },
    approve(request) {
      print({ type: "approval", ...request });
      return new Promise((resolve) => (isClosed ? resolve(false) : asked.set(request.id, resolve)));
    },
  });
  const take = async (line: string): Promise<void> => {
    const { text, id, approve, reason } = inputOf(line);
    const denial = typeof reason === "string" && reason !== "" && { approved: false as const, reason };
    if (typeof approve === "boolean" && asked.has(`${id}`)) return asked.get(`${id}`)?.(approve || denial);
    if (typeof text === "string" && text.trim()) return conversation.steer(text, id === undefined ? id : `${id}`);
    throw new Error('Send plain text, {"text": "…"}, or {"id": "…", "approve": true} for an approval that was asked.');
  };
  print({ type: "session", session, cwd: folder });
  // Latin-1 keeps each line's bytes, so that a line which is not UTF-8 can be refused by itself.
  const lines = createInterface({ input: process.stdin.setEncoding("latin1") })
    .on(
      "line",
      (line) => line.trim() && take(line).catch((error) => console.error(`Ignored a line. ${messageOf(error)}`)),
    )
    .on("close", () => {
      isClosed = true;
      for (const resolve of asked.values()) resolve(false);
    });
  const totals = async (): Promise<object> => ({
    session,
    usage: await conversation.coder.events.usage().catch(() => undefined),
  });
  try {
    const outcome = await submit(conversation, task, images, stop);
    print({ ...outcome, ...(await totals()) });
  } catch (error) {
    const code = error instanceof LacunaError ? error.code : "error";
    print({ type: "error", code, message: messageOf(error), ...(await totals()) });
    throw error;
  } finally {
    lines.close();
    process.stdin.destroy();
  }
}

function inputOf(line: string): { text?: unknown; id?: unknown; approve?: unknown; reason?: unknown } {
  const text = decodeText(Buffer.from(line, "latin1"), "It");
  try {
    return text.startsWith("{") ? JSON.parse(text) : { text };
  } catch {
    return { text };
  }
}

/** One task without a terminal: progress on stderr, and the result on stdout. */
export async function runPlain(setup: Setup, task: string, images: Image[], stop: AbortSignal): Promise<void> {
  const isWork = /^(|plan|continue)$/.test(commandIn(task)?.name ?? "");
  if (setup.flags.confirm && isWork) throw new UsageError("--confirm needs a terminal, or --json.");
  const conversation = new Conversation(setup, { isAttended: false, show: showPlain, approve: async () => false });
  if (isWork) console.error(`session ${setup.session}`);
  console.log(visible(outcomeText(await submit(conversation, task, images, stop))));
}

function showPlain(event: CodeEvent): void {
  if (event.type === "edit") console.error(visible(event.diff));
  else if (event.type === "address") console.error(addressText(event.address));
  else if (event.type === "check") console.error(event.status === "running" ? visible(checkText(event)) : event.status);
  else if (event.type !== "plan") showProgress(event);
}

async function submit(
  conversation: Conversation,
  task: string,
  images: Image[],
  stop: AbortSignal,
): ReturnType<Conversation["submit"]> {
  try {
    const outcome = conversation.submit(task, images);
    onAbort(stop, () => conversation.interrupt());
    return await outcome;
  } finally {
    await conversation.close();
  }
}
