import { contractOf, prepare } from "../contract/index.ts";
import { Context } from "./call/context.ts";
import { Events } from "./call/events.ts";
import { Jobs } from "./call/jobs.ts";
import type { SendOptions } from "./call/steer.ts";
import { trackMethods } from "./callers.ts";
import { makeCall } from "./calls.ts";
import { Core } from "./core.ts";
import { dispose } from "./dispose.ts";
import { hostOf } from "./host.ts";
import type { AgentOptions, CallOptions } from "./options.ts";
import type { Decision } from "./session/approvals.ts";

/**
 * Extend this to write an agent. Fields are its state, methods its abilities, JSDoc its prompt and types its contract.
 * @example
 * class Support extends Agent {
 *   triage(message: string): Promise<Ticket> {
 *     return this.act({ message });
 *   }
 * }
 */
export class Agent implements AsyncDisposable {
  /** Options for every instance of the class. The constructor's win over them. */
  declare static options?: AgentOptions;

  readonly #core: Core;
  readonly #context: Context;
  readonly #events: Events;
  readonly #jobs: Jobs;

  constructor(options?: AgentOptions) {
    prepare(this);
    const core = new Core(this, options, (field) => hostOf(this, field));
    this.#core = core;
    this.#context = new Context(core.fields.context);
    this.#events = new Events(core.home, core.account, core.emit);
    this.#jobs = new Jobs(core.jobs, core.calls, core.lifetime.signal);
    trackMethods(this, Agent.prototype);
  }

  get context(): Context {
    return this.#context;
  }

  get events(): Events {
    return this.#events;
  }

  get jobs(): Jobs {
    return this.#jobs;
  }

  /**
   * Tells the model something while it works. Its request is aborted and made again; cells and jobs go on.
   * The message goes to the newest `act` that is running, else the newest `predict`, else the next call to start.
   * Resolves once the message is logged.
   * @hidden
   */
  send(text: string, options: SendOptions = {}): Promise<void> {
    return this.#core.calls.send(text, options);
  }

  /**
   * Settles an approval that `approve` answered with `"later"`. If approved, the recorded invocation runs now, at
   * most once, and its thread is told. Asking again gives the first outcome. The model reads a denial's `reason`.
   * `resume(agent, id)` then lets it carry on.
   * @hidden
   */
  async decide(id: string, approved: boolean, reason?: string): Promise<Decision> {
    return (await import("./decide.ts")).decide(this.#core, id, approved, reason);
  }

  /** Aborts running calls and jobs, saves changed fields, and disposes of subagents and attached objects on fields. */
  [Symbol.asyncDispose](): Promise<void> {
    return dispose(this.#core);
  }

  /**
   * Asks the model for the result in one structured request, and again if the answer is not valid.
   * `values` are shown whole.
   */
  protected predict<T>(values?: object, options?: CallOptions<T>): Promise<T> {
    return makeCall(this.#core, "predict", { values, options }, contractOf(this, "predict")) as Promise<T>;
  }

  /**
   * Lets the model write and run cells until it finishes with a valid result.
   * `values` are its variables: it sees previews, and its code works on the objects themselves.
   */
  protected act<T>(values?: object, options?: CallOptions<T>): Promise<T> {
    return makeCall(this.#core, "act", { values, options }, contractOf(this, "act")) as Promise<T>;
  }
}
