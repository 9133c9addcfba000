import { onTestFinished, vi } from "vitest";

/**
 * A time limit that runs out when the test says so, however slow the machine is. Give `seconds` to the code under test,
 * wait until the work has got where it should be, and call `expire`.
 */
export function manualLimit(): { seconds: number; expire(): Promise<void> } {
  const seconds = 4321;
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  return {
    seconds,
    async expire() {
      const latest = () => timers.mock.calls.findLast(([, ms]) => ms === seconds * 1000);
      const [action, , ...args] = await vi.waitUntil(latest, { timeout: 30_000 });
      action(...args);
    },
  };
}
