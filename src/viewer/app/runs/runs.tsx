import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Summary } from "../../../eval/report/summary.ts";
import { messageOf } from "../../../values/errors.ts";
import { read, useLoaded } from "../backend.ts";
import { dollars, number, percent } from "../format.ts";
import { Waiting } from "../parts/states.tsx";
import { go, href } from "../route.ts";
import { CostPlot } from "./plot.tsx";
import { Incomplete, intervalOf, Whisker } from "./score.tsx";

interface Run {
  id: string;
  summary?: Summary;
  error?: string;
}

export function Runs({ ids }: { ids: string[] }): JSX.Element {
  const load = (signal: AbortSignal): Promise<Run[]> =>
    Promise.all(
      ids.map((id) =>
        read("summary", { source: id }, signal).then(
          (summary) => ({ id, summary }),
          (cause) => ({ id, error: messageOf(cause) }),
        ),
      ),
    );
  const { data, error } = useLoaded(ids.join("\n"), load, (runs) =>
    runs.some(({ summary }) => summary?.pending && !summary.halted),
  );
  if (!data) return <Waiting error={error} />;
  const benchmarks = new Set(data.flatMap(({ summary }) => summary?.benchmark ?? []));
  return (
    <>
      {[...benchmarks].map((name) => (
        <Benchmark
          key={name}
          name={name}
          runs={data.flatMap(({ id, summary }) => (summary?.benchmark === name ? { id, summary } : []))}
        />
      ))}
      {data.map(
        ({ id, error }) =>
          error && (
            <p key={id} class="callout bad">
              {id}: {error}
            </p>
          ),
      )}
    </>
  );
}

/** Scores compare only within a benchmark, so each has its own table and plot. */
function Benchmark({ name, runs }: { name: string; runs: { id: string; summary: Summary }[] }): JSX.Element {
  const [chosen, setChosen] = useState<string[]>([]);
  const toggle = (id: string): void =>
    setChosen(chosen.includes(id) ? chosen.filter((one) => one !== id) : [...chosen.slice(-1), id]);
  const [against, source] = chosen;
  const several = runs.length > 1;
  return (
    <section>
      <div class="inline">
        <h2 class="grow">Runs of {name}</h2>
        {several && (
          <button
            type="button"
            class={source ? "primary" : ""}
            disabled={!source}
            onClick={() => go({ source, against })}
          >
            {source ? "Compare" : "Tick two to compare"}
          </button>
        )}
      </div>
      <table>
        <thead>
          <tr>
            <th>Run</th>
            <th>Harness</th>
            <th>Model</th>
            <th class="numeric">Score</th>
            <th colSpan={2}>95% interval</th>
            <th class="numeric">Scored</th>
            <th class="numeric">Cost</th>
          </tr>
        </thead>
        <tbody>
          {runs
            .toSorted((a, b) => (b.summary.score ?? -1) - (a.summary.score ?? -1))
            .map(({ id, summary }) => (
              <tr key={id}>
                <td>
                  {several && (
                    <input
                      type="checkbox"
                      aria-label={`Compare ${id}`}
                      checked={chosen.includes(id)}
                      onChange={() => toggle(id)}
                    />
                  )}
                  <a href={href({ source: id })}>{id}</a>
                </td>
                <td>
                  {summary.harness} {summary.closedBook && <span class="badge">closed-book</span>}
                </td>
                <td>{summary.model}</td>
                <td class="numeric">
                  <b>{summary.score === null ? "–" : percent(summary.score)}</b> <Incomplete of={summary} />
                </td>
                <td>
                  <Whisker summary={summary} />
                </td>
                <td class="muted">{intervalOf(summary)}</td>
                <td class="numeric">
                  {number(summary.scored)} of {number(summary.attempts)}
                </td>
                <td class="numeric">{dollars(summary.spent.usd)}</td>
              </tr>
            ))}
        </tbody>
      </table>
      {several && <CostPlot runs={runs} />}
    </section>
  );
}
