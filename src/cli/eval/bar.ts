import { Presets, SingleBar } from "cli-progress";
import type { Progress, RunOptions } from "../../eval/runner.ts";
import { importFile } from "../load.ts";
import { counted, oneLine } from "../text.ts";
import { interruption } from "../usage.ts";
import { cost, duration, percent } from "./print.ts";

/** A log gets a line when another hundredth is done, at most this often, and otherwise only a sign of life. */
const logMs = 10_000;
const quietMs = 600_000;
const look = { ...Presets.shades_classic, barsize: 20, format: "{bar} {status}", clearOnComplete: true };

interface Bar {
  show(progress: Progress): void;
  clear(): void;
}

function statusOf({ total, done, errors, score, spent, secondsLeft }: Progress): string {
  const parts = [
    `${done}/${total}`,
    score !== undefined && `score ${percent(score)}${errors > 0 ? " (incomplete)" : ""}`,
    errors > 0 && counted(errors, "error"),
    spent.requests > 0 && cost(spent),
    secondsLeft !== undefined && `${duration(secondsLeft)} left`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** One changing line in a terminal. Elsewhere it logs lines itself, since the library would repeat unchanged ones. */
export function progressBar(stream: NodeJS.WriteStream, queued: boolean): Bar {
  // With `linewrap`, the library cuts the line to fit, and leaves the terminal's own wrapping on.
  const bar = new SingleBar({ ...look, stream, linewrap: true });
  let logged = { at: 0, hundredths: 0 };
  let out = "";
  let toldOfError = false;
  const say = (text: string): void => {
    bar.stop();
    stream.write(`${oneLine(text)}\n`);
  };

  function show(progress: Progress): void {
    const { attempt, done, total } = progress;
    const now = { at: performance.now(), hundredths: Math.floor((100 * done) / Math.max(total, 1)) };
    if (progress.out !== out) {
      ({ out } = progress);
      say(`${counted(total, "attempt")} to do in ${out}${queued ? ". They wait for `lacuna worker`." : ""}`);
      logged = now;
    }
    if (attempt?.error && !toldOfError) say(`First error, in task ${attempt.id}: ${attempt.error.message}`);
    toldOfError ||= attempt?.error !== undefined;

    const status = statusOf(progress);
    if (bar.isActive) bar.update(done, { status });
    else if (stream.isTTY) bar.start(total, done, { status });
    else if (now.at - logged.at >= (now.hundredths > logged.hundredths ? logMs : quietMs)) {
      logged = now;
      say(status);
    }
  }
  return { show, clear: () => bar.stop() };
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
