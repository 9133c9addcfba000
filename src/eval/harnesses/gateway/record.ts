import { randomUUID } from "node:crypto";
import type { Trajectory } from "../../../trace/atif.ts";
import { type AgentInfo, Builder } from "../../../trace/builder.ts";
import { addMessage, addReply, contentText } from "../../../trace/formats/messages.ts";
import { defined, type Loose, objects } from "../../../trace/loose.ts";
import { metricsOf } from "../../../trace/usage.ts";
import type { LacunaError } from "../../../values/errors.ts";
import type { Usage } from "../../../values/usage.ts";
import { type SavedRequest, saveRequest } from "./requests.ts";
import type { Outgoing } from "./routes.ts";

/** What came of one request. A reply that broke off has an `error` too. */
export interface Result {
  /** Milliseconds since the epoch. */
  started: number;
  reply?: { message: Loose; usage: Usage } | undefined;
  error?: LacunaError | undefined;
}

interface Exchange extends Result {
  order: number;
  ms: number;
  request: SavedRequest;
  /** The messages since the model's last reply. */
  news: Loose[];
}

/** The requests that share their opening words. A program may hold several at once, for subagents and side jobs. */
interface Conversation {
  opening: string;
  hasTools: boolean;
  /** The messages of its first request, up to and with the model's last reply among them. */
  past: Loose[];
  exchanges: Exchange[];
  /** Its latest request, and what tells whether the next one only repeats that. */
  body?: Loose;
  asked?: string;
}

/** Some programs rewrite a call's id before they send its result. */
class Steps extends Builder {
  override answer(...[id, ...rest]: Parameters<Builder["answer"]>): void {
    super.answer(id && this.find(id) ? id : undefined, ...rest);
  }
}

const isReply = ({ role }: Loose): boolean => role === "assistant";

/** Turns what passed through the gateway into a trajectory. */
export class GatewayRecord {
  readonly #conversations: Conversation[] = [];
  readonly #prompt: string;
  #count = 0;
  #userAgent: string | undefined;

  constructor(prompt: string) {
    this.#prompt = prompt.trim();
  }

  add({ path, body, wire, headers }: Outgoing, result: Result): void {
    this.#userAgent ??= headers["user-agent"];
    const messages = wire.messages(body);
    const conversation = this.#conversationOf(messages, body);
    const news = messages.slice(messages.findLastIndex(isReply) + 1);
    const asked = JSON.stringify([messages.length, news]);
    const request = saveRequest(path, body, conversation.body);
    const isRepeat = asked === conversation.asked;
    const ms = Date.now() - result.started;
    conversation.exchanges.push({ ...result, order: this.#count++, ms, request, news: isRepeat ? [] : news });
    Object.assign(conversation, { body, asked });
  }

  /** Why the agent's last request failed, if it did. */
  get error(): LacunaError | undefined {
    return this.#main().at(-1)?.exchanges.at(-1)?.error;
  }

  /** Undefined if there was no request. */
  build(agent: AgentInfo): Trajectory | undefined {
    const main = this.#main();
    if (main.length === 0) return undefined;
    const others = this.#conversations.filter((one) => !main.includes(one));
    const subagents = others.map((one) => ({
      order: orderOf(one, 0),
      trajectory: stepsOf([one]).build(agent, { trajectory_id: randomUUID() }),
    }));
    const steps = stepsOf(main, subagents);
    const about = { ...agent, extra: this.#userAgent ? { user_agent: this.#userAgent } : undefined };
    return steps.build(
      about,
      others.length > 0 ? { subagent_trajectories: subagents.map((one) => one.trajectory) } : {},
    );
  }

  #conversationOf(messages: readonly Loose[], body: Loose): Conversation {
    const replied = messages.findIndex(isReply);
    const asked = messages.slice(0, replied < 0 ? undefined : replied).filter(({ role }) => role === "user");
    const opening = asked.map(({ content }) => contentText(content)).join("\n");
    const hasTools = objects(body.tools).length > 0;
    const known = this.#conversations.findLast(
      (one) => one.hasTools === hasTools && (one.opening === opening || body.previous_response_id),
    );
    if (known) return known;
    const conversation = {
      opening,
      hasTools,
      past: messages.slice(0, messages.findLastIndex(isReply) + 1),
      exchanges: [],
    };
    this.#conversations.push(conversation);
    return conversation;
  }

  /** The agent's own conversation, and those that took over from it, as one does after a compaction. */
  #main(): Conversation[] {
    const rank = ({ hasTools, opening }: Conversation): number =>
      (hasTools ? 2 : 0) + Number(opening.includes(this.#prompt));
    const chain = this.#conversations.toSorted((a, b) => rank(b) - rank(a)).slice(0, 1);
    for (const next of this.#conversations) {
      const last = chain.at(-1) as Conversation;
      if (next.hasTools === last.hasTools && orderOf(next, 0) > orderOf(last, -1)) chain.push(next);
    }
    return chain;
  }
}

const orderOf = ({ exchanges }: Conversation, at: number): number => exchanges.at(at)?.order ?? 0;

function stepsOf(
  chain: readonly Conversation[],
  subagents: readonly { order: number; trajectory: Trajectory }[] = [],
): Steps {
  const steps = new Steps();
  for (const message of chain[0]?.past ?? []) addMessage(steps, message);
  for (const step of steps.steps) if (step.source === "agent") step.is_copied_context = true;
  const waiting = [...subagents];
  const refer = (before: number): void => {
    while (waiting[0] && waiting[0].order < before) {
      const trajectory_id = waiting.shift()?.trajectory.trajectory_id;
      steps.attach(steps.waiting(), { subagent_trajectory_ref: [defined({ trajectory_id })] });
    }
  };
  for (const { order, news, request, reply, error, started, ms } of chain.flatMap(({ exchanges }) => exchanges)) {
    if (steps.last) refer(order);
    for (const message of news) addMessage(steps, message);
    const step = reply
      ? addReply(steps, reply.message)
      : steps.add("system", error?.message ?? "The request was withdrawn.");
    step.timestamp = new Date(started).toISOString();
    step.extra = { ...step.extra, ms, request };
    if (reply) step.metrics = metricsOf(reply.usage);
  }
  refer(Infinity);
  return steps;
}
