export type { Step, Trajectory } from "./atif.ts";
export { toAtif } from "./convert.ts";
export { importTrajectories } from "./import.ts";
export { startTracing } from "./otel/enable.ts";
export { flushTraces } from "./otel/start.ts";
