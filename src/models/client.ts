import { setTimeout as sleep } from "node:timers/promises";
import { LacunaError } from "../values/errors.ts";
import { abortable } from "../values/signal.ts";
import type { Usage } from "../values/usage.ts";
import { Backoff } from "./backoff.ts";
import { errorOf, type Fault, faultOf, type Origin } from "./faults.ts";
import type { Delta, LanguageModel, Model, ModelFacts, ModelReply, ModelRequest, ProviderModel } from "./model.ts";
import { type Quirks, quirksOf, type SchemaMode } from "./quirks.ts";
import { type Concessions, Requests } from "./request.ts";
import { nameCalls, readStream, StreamFault } from "./stream.ts";
import { type Habits, TextReader } from "./text/reader.ts";
import { lookUp, type Seller, usageOf } from "./usage.ts";

export interface Source extends Origin {
  /** Who sets the price: nobody for a model on this machine, and `undefined` where that is not known. */
  seller: Seller | "free" | undefined;
}

const aboutSchema =
  /schema|response_?format|text\.format|output_config|grammar|structured.output|tool_choice|json mode/i;
/** Some Chat Completions servers demand their `reasoning_content` back, and others refuse the field. */
const refusesReasoning =
  /reasoning_content.{0,80}(unsupported|not (permitted|allowed|supported))|(extra|unknown|unrecognized).{0,120}reasoning_content/is;
/** How many schemas' fallbacks are remembered. Schemas made at run time have no end. */
const remembered = 200;

/** An AI SDK model, with all that its specification leaves to the caller. */
export class Client implements Model {
  readonly id: string;
  readonly #model: ProviderModel & ModelFacts;
  readonly #source: Source;
  readonly #quirks: Quirks;
  readonly #requests: Requests;
  readonly #backoff = new Backoff();
  /** What the server made us concede, so that it is asked only once. */
  readonly #modes = new Map<string, SchemaMode>();
  readonly #habits: Habits = { startsThinking: false };
  #dropReasoning = false;
  #warned = false;
  #listedWindow: number | undefined;

  constructor(model: LanguageModel, source: Source) {
    this.id = source.id;
    this.#model = model as ProviderModel;
    this.#source = source;
    this.#quirks = quirksOf(model.provider, model.modelId);
    this.#requests = new Requests(this.#quirks, model.specificationVersion);
  }

  /** A hosted model's window is known from its first reply on, or once `priced` has resolved. */
  get contextTokens(): number | undefined {
    return this.#model.contextTokens ?? this.#listedWindow;
  }

  async priced(): Promise<boolean> {
    if ((await this.#costOf()) !== undefined) return true;
    return (await this.#model.priced?.()) ?? this.#model.provider.startsWith("openrouter");
  }

  send(request: ModelRequest, signal: AbortSignal, onDelta?: (delta: Delta) => void): Promise<ModelReply> {
    if (request.settings.reasoning) this.#warnIfUnmapped();
    return abortable(signal, (own) => this.#persist(request, own, (delta) => own.aborted || onDelta?.(delta)));
  }

  async #persist(request: ModelRequest, signal: AbortSignal, emit: (delta: Delta) => void): Promise<ModelReply> {
    const delayAfter = this.#backoff.retries();
    const first = this.#concessions(request);
    let concessions = first;
    for (let attempt = 1; ; attempt++) {
      await this.#backoff.turn(signal);
      try {
        const reply = await this.#attempt(request, concessions, signal, emit);
        this.#backoff.succeeded();
        if (concessions !== first) this.#remember(request, concessions);
        return reply;
      } catch (thrown) {
        signal.throwIfAborted();
        const error = thrown instanceof StreamFault ? thrown.cause : thrown;
        if (error instanceof LacunaError) throw error;
        const fault = faultOf(thrown, this.#source);
        const conceded = this.#concede(request, concessions, fault);
        const delay = conceded ? 0 : delayAfter(fault);
        if (delay === undefined) throw errorOf(fault, this.#source, attempt);
        concessions = conceded ?? concessions;
        emit({ type: "reset", reason: `${fault.status ?? ""} ${fault.text}`.trim() });
        await sleep(delay, undefined, { signal });
      }
    }
  }

  async #attempt(
    request: ModelRequest,
    concessions: Concessions,
    abortSignal: AbortSignal,
    emit: (delta: Delta) => void,
  ): Promise<ModelReply> {
    const { stream } = await this.#model.doStream({ ...this.#requests.build(request, concessions), abortSignal });
    const reader = new TextReader(request.schema ? [] : (request.tools ?? []), this.#habits, emit);
    const { parts: streamed, finish } = await readStream(stream, this.#quirks.verbatim ? emit : reader.take);
    const parts = reader.finish(streamed, !/^(length|content-filter)$/.test(finish.finishReason.unified));
    nameCalls(parts, request.messages);
    const usage = usageOf(finish, request, parts, this.#model.provider);
    const listed = await this.#costOf(usage);
    if (listed !== undefined) usage.usd ??= listed;
    const { unified } = finish.finishReason;
    return { parts, usage, finish: unified === "length" ? "length" : unified === "content-filter" ? "filter" : "stop" };
  }

  /** By the price list, which also gives the model's window. */
  async #costOf(usage?: Usage): Promise<number | undefined> {
    const { seller } = this.#source;
    if (seller === "free") return 0;
    const listing = seller && (await lookUp(this.#model.modelId, seller, usage));
    this.#listedWindow = listing?.contextTokens;
    return listing?.usd;
  }

  #concessions({ schema }: ModelRequest): Concessions {
    const known = schema && this.#modes.size > 0 ? this.#modes.get(JSON.stringify(schema)) : undefined;
    return { mode: known ?? (schema && this.#requests.modes(schema)[0]), dropReasoning: this.#dropReasoning };
  }

  /** A plainer form of the request, if the server objected to something that it can do without. */
  #concede({ schema }: ModelRequest, now: Concessions, { kind, text }: Fault): Concessions | undefined {
    if (kind !== "refused" && kind !== "passing") return undefined;
    if (!now.dropReasoning && refusesReasoning.test(text)) return { ...now, dropReasoning: true };
    if (!schema || !now.mode || !aboutSchema.test(text)) return undefined;
    const modes = this.#requests.modes(schema);
    const mode = modes[modes.indexOf(now.mode) + 1];
    return mode && { ...now, mode };
  }

  #remember({ schema }: ModelRequest, { mode, dropReasoning }: Concessions): void {
    this.#dropReasoning ||= dropReasoning;
    if (this.#modes.size >= remembered) this.#modes.clear();
    if (mode) this.#modes.set(JSON.stringify(schema), mode);
  }

  #warnIfUnmapped(): void {
    if (this.#warned || this.#quirks.reasoning || this.#model.specificationVersion !== "v3") return;
    this.#warned = true;
    process.emitWarning(
      `settings.reasoning has no effect on ${this.id}. Set its own control in settings.providerOptions.`,
    );
  }
}
