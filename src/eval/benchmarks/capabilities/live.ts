import { type Attachment, attach, type CallOptions } from "../../../agent/extend.ts";
import type { LogEvent } from "../../../log/events.ts";
import type { JsonSchema } from "../../../values/message.ts";
import { Solver } from "../../harnesses/shared/solver.ts";

export interface Question extends Pick<CallOptions, "verify" | "thread" | "heartbeatSeconds"> {
  prompt: string;
  schema: JsonSchema;
  values?: object;
}

export async function put(agent: Solver, { prompt, values = {}, ...options }: Question): Promise<unknown> {
  await agent.send(prompt);
  return agent.answer(values, options as object);
}

/** Does the work, and disposes of the agent. */
export async function withAgent<A extends Solver>(agent: A, work: (agent: A) => Promise<unknown>): Promise<unknown> {
  try {
    return await work(agent);
  } finally {
    await agent[Symbol.asyncDispose]();
  }
}

export const askOnce = (agent: Solver, question: Question): Promise<unknown> =>
  withAgent(agent, () => put(agent, question));

export async function eventsOf<T extends LogEvent["type"]>(
  agent: Solver,
  type: T,
): Promise<Extract<LogEvent, { type: T }>[]> {
  return (await agent.events.find({ type })) as Extract<LogEvent, { type: T }>[];
}

/** By name: its parameters and result as in TypeScript, its doc and its body. */
export type Methods = Record<string, [signature: string, doc: string, run: (...args: never[]) => unknown]>;

/** doc(this.service) lists its methods. */
export class Service {
  readonly #methods: Methods;

  constructor(methods: Methods) {
    this.#methods = methods;
    for (const [name, [, , run]] of Object.entries(methods)) Object.assign(this, { [name]: run });
  }

  [attach](): Attachment {
    const methods = Object.entries(this.#methods);
    const lines = methods.map(([name, [signature, doc]]) => `  /** ${doc} */\n  ${name}${signature};`);
    const type = `{\n${lines.join("\n")}\n}`;
    const members = methods.map(([name, [signature]]) => ({
      ...{ name, kind: "method" as const, readonly: true, confirm: false },
      async: signature.includes("Promise<"),
    }));
    return { context: () => "See doc(this.service).", declare: () => ({ type, members, doc: () => type }) };
  }
}

/** You have a service to call. */
export class ServiceSolver extends Solver {
  readonly service: Service;

  constructor(methods: Methods) {
    super();
    this.service = new Service(methods);
  }
}
