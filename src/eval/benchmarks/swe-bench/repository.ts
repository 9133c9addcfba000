// An instance's repository in an environment: setting it up, and moving patches in and out.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment, ExecResult } from "../../../environment/environment.ts";
import { quote } from "../../../environment/host.ts";
import { LacunaError } from "../../../values/errors.ts";
import { tail } from "../../../values/text.ts";
import type { EnvironmentSpec } from "../../types.ts";
import { onDamage } from "../shared/damage.ts";
import type { Instance } from "./instance.ts";

const base = "refs/lacuna/base";

/** For steps whose failure is not the agent's doing, and so leaves the attempt unscored. */
export async function must(what: string, running: Promise<ExecResult>): Promise<void> {
  const { code, stdout, stderr } = await running;
  if (code !== 0) throw new LacunaError("unsupported", `${what}: ${tail((stdout + stderr).trim(), 600)}`);
}

/** A copied folder gets a history of its own, since its `.git` may hold later commits or point outside the copy. */
const newHistory = "rm -rf .git; git init -q; git add -Af";

/** Some images hold the commit that solves the task. */
const dropLaterCommits = `git checkout -q --detach
git for-each-ref --format='%(refname)' | sort > /tmp/all-refs
git tag --merged HEAD | sed 's|^|refs/tags/|' | sort | comm -23 /tmp/all-refs - | sed 's/^/delete /' | git update-ref --no-deref --stdin
rm -f /tmp/all-refs .git/ORIG_HEAD .git/FETCH_HEAD
git reflog expire --expire=now --all
git gc -q --prune=now`;

const markBase = `mkdir -p .git/info
printf '%s\\n' __pycache__ '*.pyc' .pytest_cache >> .git/info/exclude
git add -A
git -c user.name=Lacuna -c user.email=lacuna@localhost -c commit.gpgsign=false commit -q --no-verify --allow-empty -m Start
git update-ref ${base} HEAD`;

/** With `repos`, the instance's folder there and this machine's programs. Otherwise its image. */
export function environmentOf(instance: Instance, repos: string, role: "agent" | "grader"): EnvironmentSpec {
  const { id, image, pro } = instance;
  const setup = (steps: string[]) => (environment: Environment) =>
    must(`The repository of ${id} could not be set up`, environment.exec(["set -e", ...steps].join("\n")));
  if (repos) {
    const folder = join(repos, id);
    if (!existsSync(folder)) {
      throw new LacunaError(
        "invalid",
        `${folder} does not exist. Put the source there, at its base commit, or leave ${id} out.`,
      );
    }
    return { folder, setup: setup([newHistory, markBase]) };
  }
  const reset = pro ? [`git reset -q --hard ${quote(pro.base)}`] : [];
  const steps = role === "agent" ? [...reset, dropLaterCommits, markBase] : reset;
  // The official images are for x86-64 alone, which an engine on an Arm machine emulates only when it is told to.
  const platform = image.includes(".arm64.") ? "linux/arm64" : "linux/amd64";
  return { image, platform, workdir: pro ? "/app" : "/testbed", setup: setup(steps) };
}

/** All that changed since the setup, committed or not. An agent that broke the repository has no patch. */
export async function patchIn(environment: Environment): Promise<string> {
  const diff = `git diff --cached --binary --no-color --no-ext-diff --src-prefix=a/ --dst-prefix=b/ ${base}`;
  const made = await environment.exec(`git add -A --ignore-errors >&2; ${diff}`).catch(onDamage(() => undefined));
  return made?.code === 0 ? made.stdout : "";
}

/** As the official harness does, it tries looser ways in turn, each on a clean tree. */
export async function applyPatch(environment: Environment, patch: string): Promise<ExecResult> {
  const again = "git checkout -q HEAD -- . && git clean -fdq";
  const script = `file=$(mktemp); trap 'rm -f "$file"' EXIT; cat > "$file"
git apply "$file" || git apply --3way "$file" || { ${again}; patch --batch --forward --fuzz=5 -p1 -i "$file"; }`;
  return environment.exec(script, { input: patch.endsWith("\n") ? patch : `${patch}\n` });
}

export function filesOf(patch: string): string[] {
  return [...new Set(Array.from(patch.matchAll(/^diff --git a\/.* b\/(.*)/gm), ([, path = ""]) => path))];
}
