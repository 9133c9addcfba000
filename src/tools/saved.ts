import { newerFormat } from "../log/sqlite.ts";

/** What a tool saved with a session. A newer format is refused, since the tool's next save would replace it. */
export function savedState<State>(tool: string, saved: unknown): State {
  const { version } = saved as { version: number };
  if (version > 1) throw newerFormat(`The saved state of ${tool}`, version, 1);
  return saved as State;
}
