import { currentCall } from "./call/enclosing.ts";
import { type Core, coreOf } from "./core.ts";

/** Every step is tried, and the first error is thrown at the end. */
export async function dispose({ fields, home, jobs, lifetime }: Core): Promise<void> {
  if (lifetime.signal.aborted) return;
  lifetime.end();
  // From inside one of the agent's own calls, waiting for that call would never end.
  const isInside = currentCall()?.lineage.some(({ place }) => place.fields === fields);
  await Promise.all([isInside || lifetime.calls.settled(), ...jobs.waiting().map((job) => job.stop())]);

  const errors: unknown[] = [];
  const attempt = async (step: () => unknown): Promise<void> => {
    try {
      await step();
    } catch (error) {
      errors.push(error);
    }
  };
  const { lastPlace } = home;
  if (lastPlace?.path === "")
    await attempt(async () => (await import("./session/saving.ts")).saveBetweenCalls(lastPlace));
  for (const [, value] of fields.all()) {
    if (coreOf(value)) await attempt(() => (value as AsyncDisposable)[Symbol.asyncDispose]());
  }
  for (const attachment of fields.attachments.toDispose(fields.all())) await attempt(() => attachment.dispose?.());
  if (errors.length > 0) throw errors[0];
}
