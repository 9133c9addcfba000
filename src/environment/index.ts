export { type ConfinedNodeOptions, spawnConfinedNode } from "./confined-node.ts";
export { confinementStatus } from "./confinement.ts";
export { daytona } from "./daytona/daytona.ts";
export { docker } from "./docker.ts";
export type * from "./environment.ts";
export { local } from "./local.ts";
export { sandbox } from "./sandbox.ts";
