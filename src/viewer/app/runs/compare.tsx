import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Query } from "../../api.ts";
import { useRead } from "../backend.ts";
import { counted, number, points } from "../format.ts";
import { Badge, Empty, Waiting } from "../parts/states.tsx";
import { Table } from "../parts/table.tsx";
import { Text } from "../parts/text.tsx";
import { href } from "../route.ts";
import { Section, Some, TurnContent } from "../trace/content.tsx";
import { titleOf } from "../trace/log.ts";
import { Verdict } from "./attempt.tsx";
import { Incomplete, Score, setupOf } from "./score.tsx";
import { logOf } from "./steps.ts";

/** `against` is A, and `source` is B. */
export function ComparePage({ route: { source, against, task } }: { route: Query }): JSX.Element {
  if (!task) return <Runs source={source} against={against} />;
  return (
    <div class="page wide">
      <div class="columns">
        <Side label="A" source={against} task={task} />
        <Side label="B" source={source} task={task} />
      </div>
    </div>
  );
}

function Runs({ source, against }: Query): JSX.Element {
  const { data, error } = useRead("comparison", { source, against });
  if (!data) return <Waiting error={error} />;
  const { a, b, difference, interval, p, significant, tasks, unpaired, improved, regressed, changes } = data;
  const flips = [...regressed, ...improved];
  const sides = [
    { label: "A", id: against, summary: a },
    { label: "B", id: source, summary: b },
  ];
  return (
    <div class="fill">
      <header class="banner">
        <div class="columns">
          {sides.map(({ label, id, summary }) => (
            <div key={label} class="stack">
              <h1>
                <span class="badge">{label}</span> <a href={href({ source: id })}>{id}</a>
              </h1>
              <p class="muted">{setupOf(summary)}</p>
              <Score summary={summary} />
            </div>
          ))}
        </div>
        <p class={`callout ${significant ? (difference > 0 ? "good" : "bad") : ""}`}>
          <b>
            {significant ? `B is ${difference > 0 ? "better" : "worse"}` : "No clear difference"}: {points(difference)}{" "}
            points.
          </b>{" "}
          <Incomplete of={data} /> 95% interval {interval.map(points).join(" to ")},{" "}
          {p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`}, over {counted(tasks, "paired task")}.{" "}
          {number(improved.length)} improved and {number(regressed.length)} regressed.
          {unpaired > 0 && ` Only one run scored ${counted(unpaired, "other task")}.`}
        </p>
        {changes.length > 0 && (
          <details class="block" open={changes.length < 4}>
            <summary>
              <b>What differs between the requests</b>
            </summary>
            <Text text={changes.join("\n")} />
          </details>
        )}
      </header>
      <Table
        label="Tasks that changed"
        rows={{ total: flips.length, at: (index) => flips[index] }}
        link={({ id }) => ({ source, against, task: id })}
        columns={[
          { title: "Task", width: "minmax(100px, 320px)", cell: ({ id }) => <b>{id}</b> },
          {
            title: "Change",
            width: "100px",
            cell: (flip) => <Badge status={flip.b > flip.a ? "improved" : "regressed"} />,
          },
          { title: "A", width: "60px", numeric: true, cell: (flip) => number(flip.a) },
          { title: "B", width: "60px", numeric: true, cell: (flip) => number(flip.b) },
        ]}
      >
        <Empty title="No task changed">Both runs gave each paired task the same score.</Empty>
      </Table>
    </div>
  );
}

function Side({ label, source, task }: Query & { label: string }): JSX.Element {
  const [repeat, setRepeat] = useState("0");
  const { data, error } = useRead("attempt", { source, task, repeat });
  const repeats = useRead("summary", { source }).data?.repeats ?? 1;
  const log = useMemo(() => data?.trajectory && logOf(data.trajectory), [data]);
  return (
    <div class="stack">
      <div class="inline">
        <h1 class="grow">
          <span class="badge">{label}</span> <a href={href({ source, task, repeat })}>{source}</a>
        </h1>
        {repeats > 1 && (
          <select
            aria-label={`Attempt of ${label}`}
            value={repeat}
            onChange={({ currentTarget }) => setRepeat(currentTarget.value)}
          >
            {[...Array(repeats).keys()].map((index) => (
              <option key={index} value={index}>
                Attempt {index + 1}
              </option>
            ))}
          </select>
        )}
      </div>
      {data ? <Verdict attempt={data.attempt} /> : <Waiting error={error} />}
      {log?.tree.roots[0] && (
        <Section title="Task">
          <Text text={log.tree.roots[0].input} />
        </Section>
      )}
      {log && (
        <Some
          of={log.tree.turns}
          draw={(turn) => (
            <div key={turn.seq} class="stack ruled">
              <h2>{titleOf(turn)}</h2>
              <TurnContent log={log} turn={turn} />
            </div>
          )}
        />
      )}
    </div>
  );
}
