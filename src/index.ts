import "./values/bundled.ts";
import "./trace/otel/enable.ts";

export { Agent } from "./agent/agent.ts";
export * from "./agent/extend.ts";
export type { AgentEvent } from "./log/events.ts";
export type { Store } from "./log/store.ts";
export { forkSession } from "./log/stores/fork.ts";
export { openStore } from "./log/stores/index.ts";
export type { Settings } from "./models/model.ts";
export type { AnyMessage, UserMessage } from "./prompt/chat/read.ts";
export { type ErrorCode, LacunaError } from "./values/errors.ts";
export { Image } from "./values/media.ts";
export type { Usage } from "./values/usage.ts";
