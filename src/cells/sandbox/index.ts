import type { ApproveHost } from "../../environment/environment.ts";
import type { Executor, Scope } from "../executor.ts";
import { Sandbox, type Setup } from "./executor.ts";
import type { CellSandbox } from "./options.ts";

export { fixedMembers } from "./access.ts";

type Hooks = Partial<Pick<Setup, "guard" | "awaits">>;
export type SandboxOptions = CellSandbox & Hooks & { approve?: ApproveHost };

const defaultMemoryMb = 512;
const noHooks: Required<Hooks> = { guard: () => undefined, awaits: () => undefined };

/** Runs cells in QuickJS in a worker thread, on handles to the caller's own objects. */
export async function openQuickjs(scope: Scope, hooks: Hooks = {}): Promise<Executor> {
  const { guard = noHooks.guard, awaits = noHooks.awaits } = hooks;
  const { connectToQuickjs } = await import("./quickjs/channel.ts");
  const setup = { memoryMb: defaultMemoryMb, hasFetch: false, lendsModules: true };
  return open(scope, { guard, awaits, ...setup, connect: () => connectToQuickjs(defaultMemoryMb) });
}

/** Runs cells in a confined process, on handles to the caller's own objects. Rejects where nothing can confine it. */
export async function openSandbox(scope: Scope, options: SandboxOptions = {}): Promise<Executor> {
  const { connectToProcess, keepCompiled } = await import("./process.ts");
  const { guard = noHooks.guard, awaits = noHooks.awaits, network = "off", memoryMb = defaultMemoryMb } = options;
  const connect: Setup["connect"] = () => connectToProcess(scope.imports, { ...options, network, memoryMb });
  const hasFetch = network !== "off";
  return open(scope, { connect, keepCompiled, memoryMb, hasFetch, lendsModules: false, guard, awaits });
}

async function open(scope: Scope, setup: Setup): Promise<Executor> {
  const sandbox = new Sandbox(scope, setup);
  await sandbox.start();
  return sandbox;
}
