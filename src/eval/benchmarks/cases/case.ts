import type { JsonSchema } from "../../../values/message.ts";
import type { Case } from "../../benchmark.ts";

export interface CaseOptions {
  scorer: string;
  input: string;
  expected: string;
  system: string;
  ignoreCase: boolean;
  tolerance: number;
  decimal: string;
}

/** One of the user's own cases. */
export interface OwnCase extends Case {
  input: unknown;
  expected: unknown;
  /** All of its columns, as the file has them. */
  record: Record<string, unknown>;
  /** `expected` as it was written. */
  cell: unknown;
  scorer: string;
  args?: unknown[] | undefined;
  system?: string | undefined;
  schema?: JsonSchema | undefined;
  files?: Record<string, string> | undefined;
}
