import type { Agent } from "./agent.ts";
import { coreOfAgent } from "./core.ts";
import type { MethodTool } from "./served.ts";

type MethodName<A> = Exclude<
  { [K in keyof A]: A[K] extends (...args: never[]) => unknown ? K : never }[keyof A],
  keyof Agent
> &
  string;

/**
 * Some of an agent's methods as tools for another model. Each has its JSDoc as its description, and its parameters as
 * the properties of its input, which is checked.
 * @example
 * const tools = await asTools(new Support(), ["triage"]);
 * await generateText({ model, tools, prompt });
 */
export async function asTools<A extends Agent, const K extends MethodName<A>>(
  agent: A,
  methods: readonly K[],
): Promise<Record<K, MethodTool>> {
  const core = coreOfAgent(agent, "asTools");
  return (await import("./served.ts")).toolsOf(core, methods) as Promise<Record<K, MethodTool>>;
}
