import {
  type Attributes,
  type ContextManager,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import type { Plan } from "../../agent/call.ts";
import { currentCall } from "../../agent/frame.ts";
import type { Middleware } from "../../agent/options.ts";
import type { AgentEvent } from "../../log/events.ts";
import { runTool } from "../../prompt/wording.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { defined } from "../loose.ts";
import {
  finishReason,
  modelAttributes,
  replyContent,
  requestAttributes,
  requestContent,
  safeText,
  toolAttributes,
  usageAttributes,
} from "./conventions.ts";

export interface Setup {
  tracer: Tracer;
  contexts: Pick<ContextManager, "active" | "with">;
  content: boolean;
}

/** The middleware and listeners of all `CallSpans`. A call inherits its parent's, and must drop them. */
const added = new WeakSet<object>();
const isOwn = (layer: object): boolean => !added.has(layer);

/**
 * The spans of one call. Each is the active span while its work runs, so a parent is found by where the code was
 * started, not by what else is open at that moment.
 */
export class CallSpans {
  readonly #setup: Setup;
  readonly #plan: Plan;
  /** Methods and jobs, which events open and close. */
  readonly #open = new Map<string, Span>();
  /** The span of the method that is about to run. */
  #invoked: Span | undefined;

  constructor(setup: Setup, plan: Plan) {
    this.#setup = setup;
    this.#plan = plan;
  }

  run(next: (plan: Plan) => Promise<unknown>): Promise<unknown> {
    const plan = this.#plan;
    const { kind, contract } = plan.task;
    const span = this.#start(`invoke_agent ${contract.agent.name}`, {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": contract.agent.name,
      "gen_ai.conversation.id": plan.place.session.log.name,
      "code.function.name": `${contract.agent.name}.${contract.method}`,
      "lacuna.call.kind": kind,
    });
    const listener = (event: AgentEvent): void => this.#onEvent(span, event);
    const outer: Middleware = { method: (_, invoke) => this.#method(invoke) };
    // Innermost, so that spans hold what the user's middleware let through, and nothing that it removed.
    const inner: Middleware = { request: this.#request, cell: this.#cell };
    for (const layer of [listener, outer, inner]) added.add(layer);
    const middleware = [outer, ...plan.options.middleware.filter(isOwn), inner];
    const listeners = new Set([listener, ...[...plan.listeners].filter(isOwn)]);
    return this.#around(span, () => next({ ...plan, listeners, options: { ...plan.options, middleware } }));
  }

  readonly #request: NonNullable<Middleware["request"]> = (request, next) => {
    const model = modelAttributes(request.model);
    const session = { "gen_ai.conversation.id": this.#plan.place.session.log.name };
    const attributes = { ...requestAttributes(request), ...model, ...session };
    const span = this.#start(`chat ${model["gen_ai.request.model"]}`, attributes, SpanKind.CLIENT);
    if (this.#setup.content) set(span, requestContent(request));
    return this.#around(span, async () => {
      const reply = await next();
      set(span, { ...usageAttributes(reply.usage), "gen_ai.response.finish_reasons": [finishReason(reply)] });
      if (this.#setup.content) set(span, replyContent(reply));
      return reply;
    });
  };

  readonly #cell: NonNullable<Middleware["cell"]> = ({ code }, next) => {
    const [id] = currentCall()?.history.openCells.keys() ?? [];
    const input = this.#text(code);
    const span = this.#start(`execute_tool ${runTool.name}`, {
      ...toolAttributes(runTool.name, id),
      "gen_ai.tool.call.arguments": input && JSON.stringify({ code: input }),
    });
    return this.#around(span, async () => {
      const report = await next();
      set(span, { "lacuna.cell.status": report.status, "gen_ai.tool.call.result": this.#text(report.output) });
      if (!["ok", "finished", "running"].includes(report.status)) this.#fail(span, report.status, report.output);
      return report;
    });
  };

  #method(invoke: () => unknown): unknown {
    const span = this.#invoked;
    this.#invoked = undefined;
    return span ? this.#within(span, invoke) : invoke();
  }

  #onEvent(call: Span, event: AgentEvent): void {
    switch (event.type) {
      case "call.start":
      case "call.resume":
        set(call, { "lacuna.call.id": event.callId, "lacuna.call.resumed": event.type === "call.resume" || undefined });
        break;
      case "request":
        set(call, modelAttributes(event.model));
        break;
      case "call.end":
        set(call, usageAttributes(event.usage));
        for (const key of this.#open.keys()) this.#close(key, "interrupted", "The call ended first.");
        break;
      case "invoke.start":
        this.#invoked = this.#start(`execute_tool ${event.method}`, {
          ...toolAttributes(event.method),
          "gen_ai.tool.call.arguments": this.#text(event.args),
        });
        this.#open.set(`method ${event.seq}`, this.#invoked);
        break;
      case "invoke.end":
        this.#close(
          `method ${event.start}`,
          event.error === undefined ? undefined : "error",
          event.error ?? event.result,
        );
        break;
      case "job.start":
        // A job's name may be a model's code.
        this.#open.set(`job ${event.id}`, this.#start("job", { "lacuna.job.name": this.#text(event.name) }));
        break;
      case "job.end":
        this.#open
          .get(`job ${event.id}`)
          ?.setAttributes({ "lacuna.job.id": event.id, "lacuna.job.status": event.status });
        this.#close(`job ${event.id}`, event.status === "failed" ? "failed" : undefined, event.text);
        break;
      default:
    }
  }

  #start(name: string, attributes: Attributes, kind: SpanKind = SpanKind.INTERNAL): Span {
    const { tracer, contexts } = this.#setup;
    return tracer.startSpan(name, { kind, attributes: defined(attributes) }, contexts.active());
  }

  #within<T>(span: Span, work: () => T): T {
    const { contexts } = this.#setup;
    return contexts.with(trace.setSpan(contexts.active(), span), work);
  }

  async #around<T>(span: Span, work: () => Promise<T>): Promise<T> {
    try {
      return await this.#within(span, work);
    } catch (error) {
      const type = error instanceof LacunaError ? error.code : error instanceof Error ? error.name : "_OTHER";
      this.#fail(span, type, messageOf(error));
      throw error;
    } finally {
      span.end();
    }
  }

  #close(key: string, failure: string | undefined, text = ""): void {
    const span = this.#open.get(key);
    if (!span) return;
    this.#open.delete(key);
    if (failure) this.#fail(span, failure, text);
    else set(span, { "gen_ai.tool.call.result": this.#text(text) });
    span.end();
  }

  /** An error's message may quote prompts and data, so it counts as content. */
  #fail(span: Span, type: string, message: string): void {
    set(span, { "error.type": type });
    span.setStatus({ code: SpanStatusCode.ERROR, message: this.#text(message) ?? type });
  }

  #text(text: string): string | undefined {
    return this.#setup.content ? safeText(text) : undefined;
  }
}

function set(span: Span, attributes: Attributes): void {
  span.setAttributes(defined(attributes));
}
