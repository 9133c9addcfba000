import type { CellStatus } from "../../log/events.ts";
import type { ModelReply, ModelRequest } from "../../models/model.ts";

/** How a cell ended. `output` is what the model is told. */
export interface CellReport {
  status: CellStatus;
  output: string;
}

/** Each function wraps one kind of step. It goes on by calling `next`, and stops the step by throwing. */
export interface Middleware {
  /** A result that it replaces is checked like the model's. */
  call?(
    call: { agent: object; kind: "act" | "predict"; method: string; values: Readonly<Record<string, unknown>> },
    next: () => Promise<unknown>,
  ): Promise<unknown>;
  /** Each use of `next` is a request, and is charged whatever becomes of its reply. */
  request?(
    request: ModelRequest & { callId: string; model: string },
    next: (changed?: ModelRequest) => Promise<ModelReply>,
  ): Promise<ModelReply>;
  /** `id` is that of the cell's events. A throw reaches the model as the cell's error. */
  cell?(
    cell: { callId: string; id: string; code: string },
    next: (changedCode?: string) => Promise<CellReport>,
  ): Promise<CellReport>;
  /**
   * Wraps the methods that a cell invokes on the agent and on the objects on its fields. For a synchronous method,
   * `next` returns the value itself. If you await before `next`, such a method gives the cell a promise.
   */
  method?(invocation: { callId: string; method: string; args: readonly unknown[] }, next: () => unknown): unknown;
}

type Step = keyof Middleware;
type Wrapper<S extends Step> = NonNullable<Middleware[S]>;
/** What a wrapper may hand to `next`, which is `undefined` for the steps whose input cannot be changed. */
type Input<S extends Step> = S extends "request" ? ModelRequest : S extends "cell" ? string : undefined;

export function wraps(layers: readonly Middleware[], step: Step): boolean {
  return layers.some((layer) => layer[step]);
}

/** Puts each layer's wrapper for `step` around `last`, the first outermost. `describe` makes its first argument. */
export function compose<S extends Step>(
  layers: readonly Middleware[],
  step: S,
  describe: (input: Input<S>) => Parameters<Wrapper<S>>[0],
  last: (input: Input<S>) => ReturnType<Wrapper<S>>,
): (input: Input<S>) => ReturnType<Wrapper<S>> {
  return layers.reduceRight((inner, layer) => {
    const wrapper = layer[step];
    if (!wrapper) return inner;
    return (input) => Reflect.apply(wrapper, layer, [describe(input), (changed?: Input<S>) => inner(changed ?? input)]);
  }, last);
}
