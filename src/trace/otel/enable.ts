// Decides for each call whether it is traced. Every entry point that can make a call imports this, so that the
// variable alone is enough, and the code for spans is loaded only when it is needed.
import type { Tracer } from "@opentelemetry/api";
import { z } from "zod";
import { instrument } from "../../agent/extend.ts";
import { messageOf } from "../../values/errors.ts";
import { checkOptions, objectWith, optionsOf } from "../../values/options.ts";
import type { TracingOptions } from "./start.ts";

const tracingOptions = optionsOf<TracingOptions>({
  tracer: objectWith<Tracer>(["startSpan"], "an OpenTelemetry tracer"),
  content: z.boolean(),
});

let started: TracingOptions | undefined;
let loaded: Promise<typeof import("./start.ts") | undefined> | undefined;

/**
 * Makes OpenTelemetry spans for every agent's calls from now on, and gives a function that undoes this. It is not
 * needed where `OTEL_EXPORTER_OTLP_ENDPOINT` is set.
 * @example
 * new NodeTracerProvider({ spanProcessors }).register();
 * startTracing({ content: true });
 */
export function startTracing(options: TracingOptions = {}): () => void {
  const own = checkOptions(tracingOptions, options, "startTracing");
  started = own;
  return () => {
    if (started === own) started = undefined;
  };
}

instrument((call) => {
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT } = process.env;
  const options = started ?? ((OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) && {});
  if (!options) return undefined;
  loaded ??= import("./start.ts").catch((error: unknown) => {
    process.emitWarning(`Lacuna's tracing could not be loaded, so no spans are sent: ${messageOf(error)}`);
    return undefined;
  });
  return loaded.then((spans) => spans?.spansOf(call, options));
});
