import type { RunOptions } from "../runner.ts";
import type { Evolution } from "./evolve.ts";
import type { EvolveRequest } from "./request.ts";

export type { Evolution };

/**
 * Has a model rewrite an agent's file, and keeps a version only if it proves better or cheaper on held-out tasks.
 * Resumes if `out` holds this evolution already.
 * @example
 * const { diff } = await evolve({ agent: "support.ts:Support.classify", benchmark: "cases.csv", budget: { usd: 5 } });
 */
export async function evolve(request: EvolveRequest, options: RunOptions = {}): Promise<Evolution> {
  return (await import("./evolve.ts")).runEvolution(request, options);
}
