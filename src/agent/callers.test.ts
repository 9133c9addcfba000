import { Agent, type CallOptions } from "lacuna";
import { scripted } from "lacuna/testing";
import { expect, test } from "vitest";

class Labeller extends Agent {
  protected override predict<T>(values?: object, options?: CallOptions<T>): Promise<T> {
    return super.predict<T>({ ...values, style: "terse" }, options);
  }

  /** Label it. */
  label(item: string): Promise<string> {
    return this.predict({ item });
  }
}

class Pipeline extends Agent {
  async *labels(items: string[]): AsyncGenerator<string> {
    for (const item of items) yield await new Labeller().label(item);
  }
}

test("a subagent in a generator's body has its caller's model, and may override predict", async () => {
  const model = scripted({ value: "x" }, { value: "y" });
  const labels = [];
  for await (const label of new Pipeline({ model }).labels(["a", "b"])) labels.push(label);
  expect(labels).toEqual(["x", "y"]);
  expect(model.requests[1].text).toContain("terse");
});
