import { test } from "vitest";
import { samplesAbsent } from "./no-skips.ts";

const skipped = test.extend({ samples: [async ({ skip }) => skip(samplesAbsent), { auto: true }] });

/** `test`, skipped unless `sharedData` found each of these. It is the only skip that CI allows. */
export function withSamples(...found: unknown[]): typeof test {
  return found.every(Boolean) ? test : (skipped as typeof test);
}
