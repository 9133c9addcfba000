import { z } from "zod";
import { network } from "../../environment/options.ts";
import { count, optionsOf, texts } from "../../values/options.ts";

/** What confined cells may reach beside the agent, and what they may use. */
export interface CellSandbox {
  /** Host files and folders that cells may read, at the same paths. Cells need `node:fs` in `imports` to do so. */
  read?: readonly string[] | undefined;
  /** Host files and folders that cells may read and change. */
  write?: readonly string[] | undefined;
  /**
   * Gives cells `fetch`. With a list, any other host goes to `approve`, as the method `network.connect`. Default: `"off"`.
   * @example ["api.github.com", "*.example.com:443"]
   */
  network?: "off" | "open" | readonly string[] | undefined;
  /** Memory for one call's cells, on top of what Node needs to start. Default: 512. */
  memoryMb?: number | undefined;
  /** Processor time for the process that runs one call's cells. Default: only `limits.cellSeconds`, for each cell. */
  cpuSeconds?: number | undefined;
}

export const sandboxOption = z.union([
  z.boolean(),
  optionsOf<CellSandbox>({ read: texts, write: texts, network, memoryMb: count, cpuSeconds: count }),
]);
