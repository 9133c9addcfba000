import * as lacuna from "lacuna";
import {
  Agent,
  type AgentEvent,
  type Attachment,
  attach,
  currentCall,
  instrument,
  outsideCall,
  withOptions,
  withUndo,
} from "lacuna";
import { scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import * as extend from "./extend.ts";
import { Bank } from "./fixtures/bank.ts";

class Probe {
  readonly heard: string[] = [];
  disposed = 0;

  where(): string {
    const call = currentCall();
    return `${call?.className}.${call?.method} ${call?.limits.turns} ${call?.signal.aborted} ${outsideCall(currentCall)}`;
  }

  [attach](): Attachment {
    return { onEvent: (event) => void this.heard.push(event.type), dispose: () => void this.disposed++ };
  }
}

class Station extends Agent {
  probe = new Probe();
  count = 0;

  swap(): void {
    this.probe = new Probe();
  }

  /** Do the task. */
  work(): Promise<string> {
    return this.act();
  }
}

test("users can import all that the package's own parts can", () => {
  expect(lacuna).toMatchObject({ ...extend });
});

test("a method learns of the call that it runs in", async () => {
  const station = new Station({ model: scripted("finish(this.probe.where())"), limits: { turns: 7 } });
  expect(await station.work()).toBe("Station.work 7 false undefined");
  expect(currentCall()).toBeUndefined();
});

test("an instrument goes around and inside the agent's middleware, and hears each call's own events", async () => {
  const seen: string[] = [];
  const layer = (name: string) => ({ request: (_: unknown, next: () => any) => (seen.push(name), next()) });
  const stop = instrument(({ method }) => ({
    outer: layer(`outer ${method}`),
    inner: layer(`inner ${method}`),
    onEvent: (event: AgentEvent) => event.type === "call.end" && seen.push(`end ${method}`),
  }));
  const model = scripted('finish(await ask("Hi"))', { value: "a" }, 'finish("b")');
  const station = new Station({ model, middleware: layer("own") });
  await station.work().finally(stop);
  await station.work();
  expect(seen).toEqual([
    "outer work",
    "own",
    "inner work",
    "outer ask",
    "own",
    "inner ask",
    "end ask",
    "end work",
    "own",
  ]);
});

test("withOptions wins over an agent's options, nests, and aborts with its signal", async () => {
  const bank = new Bank({ model: scripted([]), limits: { turns: 0 } });
  const inner = () => withOptions({ model: scripted({ value: 2 }) }, () => bank.guess());
  expect(await withOptions({ model: scripted([]), limits: { turns: 1 } }, inner)).toBe(2);
  await expect(withOptions({ signal: AbortSignal.abort() }, () => bank.guess())).rejects.toMatchObject({
    code: "aborted",
  });
});

test("withUndo puts the fields back when its work fails", async () => {
  const station = new Station();
  const work = async () => {
    station.count++;
    throw new Error("No.");
  };
  await expect(withUndo(work, station)).rejects.toThrow("No.");
  expect(station.count).toBe(0);
});

describe("an object that was replaced on its field", () => {
  test("gets no more events between calls, and is still disposed of", async () => {
    const station = new Station({ model: scripted(() => 'finish("")') });
    const old = station.probe;
    await station.work();
    const heard = old.heard.length;
    station.swap();
    await station.work();
    await station.send("Hello");
    await station[Symbol.asyncDispose]();
    expect(old.heard).toHaveLength(heard);
    expect(station.probe.heard).toEqual([...old.heard, "message"]);
    expect([old.disposed, station.probe.disposed]).toEqual([1, 1]);
  });

  test("hands over in the middle of a call, and no event is heard twice", async () => {
    const all: string[] = [];
    const model = scripted('await ask("Hi"); this.swap()', { value: "a" }, 'finish("")');
    const station = new Station({ model, onEvent: (event) => void all.push(event.type) });
    const old = station.probe;
    await station.work();
    expect(old.heard.at(-1)).toBe("invoke.start");
    expect([...old.heard, ...station.probe.heard]).toEqual(all);
  });
});
