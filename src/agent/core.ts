import type { NewEvent } from "../log/events.ts";
import { LacunaError } from "../values/errors.ts";
import { merged } from "../values/merged.ts";
import { AgentJobs } from "./call/job-lists.ts";
import { RunningCalls } from "./call/steer.ts";
import { Account } from "./control/budget.ts";
import { Lifetime } from "./control/lifetime.ts";
import { type Listener, notify } from "./control/listeners.ts";
import { type AgentOptions, forcedOptions, optionsOfAgent } from "./options.ts";
import { Fields } from "./session/fields.ts";
import { Home } from "./session/place.ts";
import type { Place } from "./session/session.ts";

const cores = new WeakMap<object, Core>();

/** An agent's core, or undefined for any other value. */
export function coreOf(value: unknown): Core | undefined {
  return cores.get(value as object);
}

/** The core of an agent that the developer has passed to `where`. */
export function coreOfAgent(agent: unknown, where: string): Core {
  const core = coreOf(agent);
  if (!core) throw new LacunaError("invalid", `${where}: \`agent\` must be an instance of a class that extends Agent.`);
  return core;
}

/**
 * The parts of an agent, each of which owns one piece of its state. They are kept off the agent itself, so that the
 * user's fields and the model's cells never meet them.
 */
export class Core {
  readonly options: Readonly<AgentOptions>;
  readonly fields: Fields;
  readonly home: Home;
  readonly account: Account;
  readonly calls: RunningCalls;
  readonly jobs: AgentJobs;
  readonly lifetime: Lifetime;

  constructor(agent: object, given: AgentOptions | undefined, hostFor: (field: string) => unknown) {
    const { name } = agent.constructor;
    const options = optionsOfAgent(agent, given);
    this.options = options;
    this.fields = new Fields(agent, hostFor);
    this.home = new Home(this.fields, options, () => merged<AgentOptions>([forcedOptions.value, options]));
    this.account = new Account(name, options.budget);
    this.calls = new RunningCalls(this.home, this.emit);
    this.jobs = new AgentJobs(this.fields.membersOf, () => this.home.lastPlace?.session.ledger.lastJob ?? 0);
    this.lifetime = new Lifetime(name);
    cores.set(agent, this);
  }

  /** The agent's `onEvent`, and that of each attached object that is on a field now. */
  listeners(): Listener[] {
    const attached = this.fields.attachments.listeners(this.fields.all());
    return this.options.onEvent ? [this.options.onEvent, ...attached] : attached;
  }

  /** Logs an event that no running call writes. The session must be held. */
  readonly emit = ({ session }: Place, event: NewEvent, callId = ""): void => {
    notify(new Set(this.listeners()), session.log.append(callId, event));
  };
}
