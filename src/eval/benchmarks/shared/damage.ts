import { LacunaError } from "../../../values/errors.ts";

/**
 * For a `catch` around work in an environment that the agent, or its patch, has had its hands on. What fails there is
 * its doing, and officially a zero: `instead` gets the reason. A hosted environment's outage still leaves it unscored.
 */
export function onDamage<T>(instead: (reason: string) => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof LacunaError && error.code !== "provider") return instead(error.message);
    throw error;
  };
}
