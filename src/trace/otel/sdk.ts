import { type Span, SpanStatusCode, type Tracer } from "@opentelemetry/api";
import type { ExportResult } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector } from "@opentelemetry/resources";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type ReadableSpan,
  type SpanExporter,
  type SpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { atMost } from "../../values/signal.ts";
import { destination } from "./destination.ts";
import { sendAtExit } from "./send-at-exit.ts";

/** The longest that a flush waits for the collector. */
const flushMs = 2000;
/** A span with content can take 100 kB, and collectors limit the size of a request. */
const batching = { scheduledDelayMillis: 1000, maxExportBatchSize: 128 };

const nothing = async (): Promise<void> => {};

/** OpenTelemetry's SDK, set up from the standard variables, for a program that has none. It is never registered. */
export class DefaultSdk {
  readonly tracer: Tracer;
  readonly #to = destination();
  readonly #batcher = new BatchSpanProcessor({ export: this.#export.bind(this), shutdown: nothing }, batching);
  readonly #open = new Map<string, Span>();
  readonly #unconfirmed = new Set<ReadableSpan[]>();
  #exporter = this.#newExporter();
  #warned = false;

  constructor() {
    const openSpans: SpanProcessor = {
      onStart: (span) => this.#open.set(span.spanContext().spanId, span),
      onEnd: (span) => this.#open.delete(span.spanContext().spanId),
      forceFlush: nothing,
      shutdown: nothing,
    };
    const resource = defaultResource().merge(detectResources({ detectors: [envDetector] }));
    this.tracer = new BasicTracerProvider({ resource, spanProcessors: [openSpans, this.#batcher] }).getTracer("lacuna");
    process.on("beforeExit", () => this.#beforeExit());
    process.on("exit", () => this.#exit());
  }

  /** Never rejects: a failure has been warned of. */
  async flush(): Promise<void> {
    await atMost(flushMs, Promise.allSettled([this.#batcher.forceFlush(), this.#exporter.forceFlush?.()]));
  }

  #newExporter(options: { timeoutMillis?: number } = {}): SpanExporter {
    return new (this.#to.protobuf ? ProtobufExporter : JsonExporter)({ url: this.#to.url, ...options });
  }

  #export(spans: ReadableSpan[], done: (result: ExportResult) => void): void {
    this.#unconfirmed.add(spans);
    this.#exporter.export(spans, (result) => {
      this.#unconfirmed.delete(spans);
      if (result.error) this.#warn(result.error);
      done(result);
    });
  }

  /** A request keeps the process alive until its timeout, so the last ones get a short one. */
  #beforeExit(): void {
    const usual = this.#exporter;
    this.#exporter = this.#newExporter({ timeoutMillis: flushMs });
    this.#batcher.forceFlush().catch(nothing);
    this.#exporter = usual;
  }

  #exit(): void {
    // Spans that were sent would otherwise have no parents.
    for (const span of [...this.#open.values()].reverse()) {
      span.setAttribute("error.type", "interrupted");
      span.setStatus({ code: SpanStatusCode.ERROR, message: "The process ended." }).end();
    }
    // The batcher hands over its spans at once.
    this.#batcher.forceFlush().catch(nothing);
    sendAtExit([...this.#unconfirmed], this.#to, flushMs);
  }

  /** Gives only the error's code and the collector's origin, since messages and paths may hold a key. */
  #warn({ code }: Error & { code?: string | number }): void {
    if (this.#warned) return;
    this.#warned = true;
    const why = typeof code === "number" ? `HTTP ${code}` : (code ?? "it is busy or does not answer");
    const advice = code === 415 ? "Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf." : "Calls are not affected.";
    process.emitWarning(
      `Spans could not be sent to the collector at ${new URL(this.#to.url).origin}: ${why}. ${advice}`,
    );
  }
}
