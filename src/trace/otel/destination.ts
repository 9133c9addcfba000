import { getStringFromEnv, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { LacunaError } from "../../values/errors.ts";

export interface Destination {
  url: string;
  headers: Record<string, string>;
  protobuf: boolean;
}

const setting = (name: string): string | undefined => getStringFromEnv(`OTEL_EXPORTER_OTLP_${name}`)?.trim();

/**
 * The collector that the standard variables name. The exporters read these too, but they take a wrong address for
 * localhost and say nothing. No error quotes an address or a header, since either may hold a key.
 */
export function destination(): Destination {
  const whole = setting("TRACES_ENDPOINT");
  const address =
    whole ?? setting("ENDPOINT") ?? refuse("Register an OpenTelemetry SDK, or set OTEL_EXPORTER_OTLP_ENDPOINT.");
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    refuse("OTEL_EXPORTER_OTLP_ENDPOINT must be an address such as http://localhost:4318.");
  }
  const url = new URL(address);
  if (!whole) url.pathname = `${url.pathname.replace(/\/$/, "")}/v1/traces`;

  const protocol = setting("TRACES_PROTOCOL") ?? setting("PROTOCOL") ?? "http/json";
  if (protocol !== "http/json" && protocol !== "http/protobuf") {
    refuse(`OTEL_EXPORTER_OTLP_PROTOCOL must be http/json or http/protobuf. For ${protocol}, register an SDK.`);
  }

  const headers = {
    ...parseKeyPairsIntoRecord(setting("HEADERS")),
    ...parseKeyPairsIntoRecord(setting("TRACES_HEADERS")),
  };
  try {
    new Headers(headers);
  } catch {
    refuse("OTEL_EXPORTER_OTLP_HEADERS must be HTTP headers, as in name=value,other=value.");
  }
  return { url: url.href, headers, protobuf: protocol === "http/protobuf" };
}

function refuse(message: string): never {
  throw new LacunaError("invalid", message);
}
