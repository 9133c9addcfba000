import { z } from "zod";
import type { Environment } from "../../environment/environment.ts";
import { callback, checkOptions, optionsOf, text } from "../../values/options.ts";
import { Shell } from "../shell/shell.ts";
import { environmentOption } from "../site.ts";
import type { Change } from "../workspace/tree.ts";
import type { Variant } from "../workspace/variant.ts";
import { variants, Workspace } from "../workspace/workspace.ts";
import { didNotRun } from "./new-code.ts";
import { trialsFor, weakeningsIn } from "./trials.ts";

/** A check runs on the `workspace`, then on the `original` code with the new tests, then on a `copy` of the changed code. */
export interface CheckProgress {
  command: string;
  on: "workspace" | "original" | "copy";
  status: "running" | "passed" | "failed";
}

export interface ProofOptions {
  /** Where the work was done. */
  environment: Environment;
  /** The command that should pass now, and fail on the original code. */
  check?: string | undefined;
  /** Without these two, the check is only run. */
  workspace?: Workspace | undefined;
  /** The checkpoint from before the work. */
  since?: string | undefined;
  /** The user chose the check, so it may ask that a new file or function exists. */
  isFixed?: boolean | undefined;
  onProgress?: ((progress: CheckProgress) => void) | undefined;
}

export interface Proof {
  /** What the check printed, if it fails on the workspace. */
  failure?: string;
  changes?: Change[];
  /** Why the check does not show that the changes were needed. */
  doubt?: string;
  /** The doubt is only this: the check passes on new code, and shows no change in what was there. */
  isNew?: true;
  /** Each existing test that was deleted, skipped or altered. */
  weakened?: string[];
}

const proofOptions = optionsOf<ProofOptions>(
  {
    environment: environmentOption,
    check: text,
    workspace: z.instanceof(Workspace, { error: "a Workspace" }),
    since: text,
    isFixed: z.boolean(),
    onProgress: callback,
  },
  ["environment"],
);

const mostListed = 20;

/** Runs a check, and finds out whether it shows that the changes since a checkpoint were needed. */
export async function prove(options: ProofOptions): Promise<Proof> {
  const {
    environment,
    check,
    workspace,
    since,
    isFixed = false,
  } = checkOptions(proofOptions, options, "prove") as ProofOptions;
  // Taken first, so that what the check leaves behind is not held to be the work.
  const work = workspace && since ? await workspace[variants](since) : undefined;
  const failure = check && (await run(check, "workspace", environment, options));
  if (failure) return { failure };
  if (!work) return {};
  const changes = withoutLeftovers(work.changes);
  if (changes.length === 0) return { changes };

  const weakenings = await weakeningsIn(work.files);
  const weakened = weakenings.slice(0, mostListed).map(({ text }) => text);
  if (weakenings.length > mostListed) weakened.push(`and ${weakenings.length - mostListed} more`);
  const found: Proof = { changes, ...(weakened.length > 0 && { weakened }) };
  const loss = weakenings.find(({ isLoss }) => isLoss);
  if (loss) return { ...found, doubt: `The change weakens or deletes existing tests (${loss.text}).` };
  if (!check) return { ...found, doubt: "No check was given." };

  const { original, extended, named, gained } = await trialsFor(work.files, check, isFixed);
  const attempt = (variant: Variant, on: CheckProgress["on"]): Promise<string | undefined> =>
    work.within(variant, environment, (place) => run(check, on, place, options));
  const onOriginal = await attempt(original, "original");
  const onExtended = onOriginal && extended ? await attempt(extended, "original") : onOriginal;
  // Where the original ran in the workspace itself, this also builds again what that run built.
  const isRepeatable = (!onOriginal && environment.throwaway) || !(await attempt(new Map(), "copy"));
  if (!onOriginal) {
    const hasTests = original.size < work.files.length || [...original.values()].some((each) => each !== "original");
    const how = hasTests ? "on the original code, given the new and changed tests" : "without the changes";
    return { ...found, doubt: `The check also passes ${how}.` };
  }
  if (!isRepeatable) {
    return {
      ...found,
      doubt: "The check fails when it is run again on the changed files, so its failure on the original shows nothing.",
    };
  }
  if (onExtended && !didNotRun(onExtended, gained)) return found;
  const lack = named.length > 0 ? `it lacks ${named.slice(0, 5).join(", ")}` : "the tests need something that it lacks";
  const doubt = `The check fails on the original code only because ${lack}. It shows no change in how the existing code behaves.`;
  return { ...found, doubt, isNew: true };
}

/** Test runners and linters leave empty folders, and hidden ones that they tag as caches. Git lists neither. */
function withoutLeftovers(changes: readonly Change[]): Change[] {
  const added = changes.filter(({ kind }) => kind === "added");
  const caches = added.flatMap(({ path }) => /^((?:.*\/)?\.[^/]+\/)CACHEDIR\.TAG$/.exec(path)?.[1] ?? []);
  const isLeftover = ({ kind, path }: Change): boolean =>
    kind === "added" && (path.endsWith("/") || caches.some((cache) => path.startsWith(cache)));
  return changes.filter((change) => !isLeftover(change));
}

/** In a shell of its own, so that nothing the model defined in its shell takes part. Gives the failure, if any. */
async function run(
  command: string,
  on: CheckProgress["on"],
  environment: Environment,
  { onProgress }: ProofOptions,
): Promise<string | undefined> {
  await using shell = new Shell({ environment });
  onProgress?.({ command, on, status: "running" });
  const { code, output, stopped = "" } = await shell.run(command, { seconds: 3600 });
  onProgress?.({ command, on, status: code === 0 ? "passed" : "failed" });
  return code === 0 ? undefined : `The check \`${command}\` exited with ${code}. ${stopped}\n${output}`;
}
