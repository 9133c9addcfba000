import type { Progress, RunOptions } from "../../eval/runner.ts";
import { importFile } from "../load.ts";
import { interruption } from "../usage.ts";
import { cost, counted, duration, percent, plain } from "./print.ts";

const cells = 20;
const redrawMs = 100;
/** A log gets a line when another hundredth is done, at most this often, and otherwise only a sign of life. */
const logMs = 10_000;
const quietMs = 600_000;

interface Bar {
  show(progress: Progress): void;
  clear(): void;
}

type Output = Pick<NodeJS.WriteStream, "isTTY" | "columns"> & { write(text: string): unknown };

function progressLine({ total, done, errors, score, spent, secondsLeft }: Progress): string {
  const full = Math.floor((done / Math.max(total, 1)) * cells);
  const parts = [
    `${"█".repeat(full)}${"░".repeat(cells - full)} ${done}/${total}`,
    score !== undefined && `score ${percent(score)}`,
    errors > 0 && counted(errors, "error"),
    spent.requests > 0 && cost(spent),
    secondsLeft !== undefined && `${duration(secondsLeft)} left`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** One changing line in a terminal, and a line now and then elsewhere. */
export function progressBar(output: Output, queued: boolean): Bar {
  const clear = (): void => void (output.isTTY && output.write("\r\x1b[K"));
  let drawn = { at: 0, hundredths: 0 };
  let out = "";
  let toldOfError = false;
  const say = (text: string): void => {
    clear();
    output.write(`${text}\n`);
  };

  function show(progress: Progress): void {
    const { attempt, done, total } = progress;
    const now = { at: performance.now(), hundredths: Math.floor((100 * done) / Math.max(total, 1)) };
    if (progress.out !== out) {
      ({ out } = progress);
      say(`${counted(total, "attempt")} to do in ${out}${queued ? ". They wait for `lacuna worker`." : ""}`);
      drawn = now;
    }
    if (attempt?.error && !toldOfError) say(plain(`First error, in task ${attempt.id}: ${attempt.error.message}`));
    toldOfError ||= attempt?.error !== undefined;
    if (now.at - drawn.at < (output.isTTY ? redrawMs : now.hundredths > drawn.hundredths ? logMs : quietMs)) return;
    drawn = now;
    if (output.isTTY) output.write(`\r${progressLine(progress).slice(0, (output.columns || 80) - 1)}\x1b[K`);
    else say(progressLine(progress));
  }
  return { show, clear };
}

/** Does a command's runs, with their progress on stderr. */
export function withProgress<T>(
  { quiet, queue }: { quiet?: boolean; queue?: string },
  work: (options: RunOptions) => Promise<T>,
): Promise<T> {
  const bar = quiet ? undefined : progressBar(process.stderr, queue !== undefined);
  const { log, info, warn, error } = console;
  // What a user's agent or scorer logs must mix neither with the result nor with the bar.
  const aside = (...values: unknown[]): void => {
    bar?.clear();
    error(...values);
  };
  Object.assign(console, { log: aside, info: aside, warn: aside, error: aside });
  return work({ importFile, signal: interruption(), onProgress: bar?.show }).finally(() => {
    Object.assign(console, { log, info, warn, error });
    bar?.clear();
    // An agent may have left a timer or a connection open, and CI must not wait on that.
    setTimeout(() => process.stdout.write("", () => process.exit()), 3000).unref();
  });
}
