import type { AgentEvent } from "../log/events.ts";
import type { MembersOf } from "../values/declared.ts";
import { messageOf } from "../values/errors.ts";
import { noUsage, type Usage } from "../values/usage.ts";
import { visibleEntries } from "../values/walk.ts";
import type { Agent } from "./agent.ts";
import { type Attachment, attach, type Declared, isAttachable } from "./attach.ts";
import type { Call } from "./call.ts";
import type { Block } from "./context.ts";
import { currentFrame, outside } from "./frame.ts";
import { hostOf } from "./host.ts";
import type { AgentOptions } from "./options.ts";
import { checkOptions, merged } from "./resolve.ts";
import { Session } from "./session.ts";
import type { Work } from "./work.ts";

export type Listener = (event: AgentEvent) => unknown;

/** The session that an agent logs to, and its path there. */
export interface Place {
  core: Core;
  session: Session;
  path: string;
}

const cores = new WeakMap<object, Core>();

export function coreOf(value: unknown): Core | undefined {
  return cores.get(value as object);
}

/** An agent's own workings, kept off the object so that the user's fields and the model's cells never meet them. */
export class Core {
  readonly agent: Agent;
  readonly options: AgentOptions;
  readonly blocks = new Map<string, Block>();
  /** The calls under way, oldest first. */
  readonly calls = new Set<Call>();
  /** Jobs that no call has taken over yet. */
  readonly looseJobs = new Set<Work>();
  lastJob = 0;
  /** While one is open the fields are not stored, so that a kill rolls them back. */
  transactions = 0;
  /** What this process has seen the agent spend, in any session. */
  spent: Usage = noUsage;
  /** Where it last ran. */
  place: Place | undefined;
  /** The model of its last call, which may have been inherited. */
  lastModel: AgentOptions["model"];
  /** Knows nothing until a contract has been read. */
  declared: MembersOf = () => undefined;
  readonly runtimeMembers = new WeakMap<object, Declared>();
  readonly membersOf: MembersOf = (value) => {
    const members = this.declared(value) ?? coreOf(value)?.declared(value);
    const added = this.runtimeMembers.get(value)?.members;
    return added ? [...(members ?? []), ...added] : members;
  };
  /** Aborted on disposal. */
  readonly life = new AbortController();
  /** Calls that have been made and have not settled, which disposal waits for. */
  readonly unsettled = new Set<Promise<unknown>>();
  readonly #attached = new Map<object, Attachment>();
  /** Made when it is first needed, which for a subagent may be never. */
  ownSession: Session | undefined;

  constructor(agent: Agent, options: AgentOptions | undefined) {
    const sources = [options];
    for (let type = agent.constructor; type; type = Object.getPrototypeOf(type)) {
      if (Object.hasOwn(type, "options")) sources.push((type as { options?: AgentOptions }).options);
    }
    for (const source of sources) checkOptions(source, agent.constructor.name);
    this.agent = agent;
    this.options = {
      ...merged(sources),
      settings: merged(sources.map((source) => source?.settings)),
      limits: merged(sources.map((source) => source?.limits)),
    };
    cores.set(agent, this);
  }

  /** The agent's own session, which it uses unless it is another's subagent. */
  get session(): Session {
    if (this.ownSession) return this.ownSession;
    const { store, session } = merged([currentFrame().forced, this.options]);
    // Under LACUNA_STORE no one chose to share state, so agents of one class must not meet in one session.
    const name = session ?? `${this.agent.constructor.name}${store ? "" : `-${newId()}`}`;
    this.ownSession = new Session((store ?? process.env.LACUNA_STORE) || undefined, name);
    return this.ownSession;
  }

  get home(): Place {
    return this.place ?? { core: this, session: this.session, path: "" };
  }

  /** All own data properties, hidden ones too. */
  fields(): [string, unknown][] {
    return Object.keys(this.agent).map((name) => [name, Object.getOwnPropertyDescriptor(this.agent, name)?.value]);
  }

  visibleFields(): [string, unknown][] {
    return visibleEntries(this.agent, this.membersOf);
  }

  attachment(field: string, value: unknown): Attachment | undefined {
    if (!isAttachable(value)) return undefined;
    const known = this.#attached.get(value);
    const attachment = known ?? value[attach](hostOf(this, field));
    this.#attached.set(value, attachment);
    return attachment;
  }

  attachments(): Attachment[] {
    for (const [field, value] of this.fields()) this.attachment(field, value);
    return [...this.#attached.values()];
  }

  listeners(): Listener[] {
    const attached = this.attachments().flatMap((attachment) => attachment.onEvent?.bind(attachment) ?? []);
    return this.options.onEvent ? [this.options.onEvent, ...attached] : attached;
  }
}

export function newId(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-16);
}

export function notify(listeners: Iterable<Listener>, event: AgentEvent): void {
  const warn = (error: unknown): void => process.emitWarning(`An onEvent callback threw: ${messageOf(error)}`);
  for (const listener of listeners) {
    try {
      const result = outside(() => listener(event));
      if (result instanceof Promise) result.catch(warn);
    } catch (error) {
      warn(error);
    }
  }
}

/** Where an agent logs when `caller` is the one that uses it. `callId` names it if it is on none of the caller's fields. */
export function placeOf(core: Core, caller: Place | undefined, callId: string): Place {
  if (caller?.core === core) return caller;
  const { store, session: name } = core.options;
  const apart = !caller || (store && !caller.session.log.stored) || (name && name !== caller.session.log.name);
  if (apart) {
    core.session.paths.set(core, "");
    return { core, session: core.session, path: "" };
  }
  const { session } = caller;
  const field = (): string | undefined => caller.core.fields().find(([, value]) => value === core.agent)?.[0];
  const path = session.paths.get(core) ?? `${caller.path}/${field() ?? `${core.agent.constructor.name}#${callId}`}`;
  session.paths.set(core, path);
  return { core, session, path };
}
