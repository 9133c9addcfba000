import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers";
import { promiseHooks } from "node:v8";
import { isBun } from "../values/bun.ts";

/** Guards count this down, and look at the clock only once it is below zero. It is below zero between stretches. */
export interface Meter {
  fuel: number;
}

/** Whoever is charged for computing. */
export interface Account {
  readonly meter: Meter;
  spentMs: number;
}

/** A time in which one cell's code runs without a break. The process has at most one. */
interface Stretch {
  account: Account;
  since: number;
  ration: number;
}

const maxRation = 4096;

let stretch: Stretch | undefined;
let restedAt = 0;
/** How many stretches each account has had since the microtask queue was last empty. */
const streaks = new Map<Account, number>();
let isWatching = false;
let inPromiseJob = false;
/** Code further up the stack will end the stretch. */
let willRest = false;

/** The account whose code is on the stack, if any. */
export function computing(): Account | undefined {
  return stretch?.account;
}

/** Brings the account up to date and refuels it, starting a stretch if it has none. */
export function charge(account: Account): void {
  if (stretch?.account !== account) {
    rest();
    if (!willRest) watch();
    stretch = { account, since: isSpinning(account) ? restedAt : performance.now(), ration: 32 };
  } else {
    const now = performance.now();
    const elapsed = now - stretch.since;
    account.spentMs += elapsed;
    stretch.since = now;
    // Slow steps are timed one by one, and fast ones in ever larger batches.
    stretch.ration = elapsed > 2 ? 0 : Math.min(stretch.ration * 2 + 1, maxRation);
  }
  account.meter.fuel = stretch.ration;
}

/** Ends the stretch: what runs next is not the cell's, until one of its guards says so. */
export function rest(): void {
  if (!stretch) return;
  restedAt = performance.now();
  stretch.account.spentMs += restedAt - stretch.since;
  stretch.account.meter.fuel = -1;
  stretch = undefined;
}

/** Runs a cell's code and ends its stretch, which spares the process the hooks that would watch for that end. */
export function thenRest<T>(work: () => T): T {
  const outer = willRest;
  willRest = true;
  try {
    return work();
  } finally {
    willRest = outer;
    rest();
  }
}

/**
 * A cell that resumes again and again on microtasks alone is not waiting for anything, and it starves the event loop.
 * It pays for the time between its stretches too, or a loop around a busy host method would hardly ever end.
 */
function isSpinning(account: Account): boolean {
  if (streaks.size === 0) process.nextTick(() => streaks.clear());
  const streak = (streaks.get(account) ?? 0) + 1;
  streaks.set(account, streak);
  return streak > 100;
}

/** A callback does not say when it returns, so a stretch also ends at the next edge of a promise job. */
function watch(): void {
  // Bun has no such hooks. There it ends after the jobs that are already queued, whose time the cell then pays for.
  if (!isWatching && !isBun) {
    const edge = (isStart: boolean) => (): void => {
      inPromiseJob = isStart;
      rest();
    };
    const unhook = promiseHooks.createHook({ before: edge(true), after: edge(false) });
    isWatching = true;
    // Hooks slow every promise in the process, so they last for this turn of the event loop only.
    setImmediate(() => {
      unhook();
      isWatching = false;
      inPromiseJob = false;
    });
  }
  if (!inPromiseJob) void Promise.resolve().then(rest);
}
