import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { fixSteps } from "../../../tools/plan/steps.ts";
import type { Step } from "../../../tools/plan/types.ts";
import { readTextFile } from "../../../values/decode.ts";

const intro = "# Commands in `pre` must pass before a step, in `post` after it, and in `invariants` from then on.\n";

/** A plan as text for the user's editor. The text outlasts a mistake in it, so that it can be mended. */
export class PlanDraft {
  #text: string;

  constructor(steps: readonly Step[]) {
    this.#text =
      intro + stringify(steps, (_, value) => (Array.isArray(value) && value.length === 0 ? undefined : value));
  }

  /** The terminal must be free meanwhile. */
  async edit(): Promise<Step[]> {
    const folder = mkdtempSync(join(tmpdir(), "lacuna-plan-"));
    try {
      const path = join(folder, "plan.yaml");
      writeFileSync(path, this.#text);
      const editor = process.env.VISUAL || process.env.EDITOR || "vi";
      const [code] = await once(spawn("sh", ["-c", `${editor} "$1"`, "sh", path], { stdio: "inherit" }), "exit");
      if (code !== 0) throw new Error(`${editor} exited with ${code}. EDITOR names the program to use.`);
      this.#text = readTextFile(path);
      // The command `true` is a word here, and no boolean.
      const steps = parse(this.#text, (name, value) =>
        typeof value === "boolean" && name !== "" ? `${value}` : value,
      );
      return fixSteps(steps, Number.MAX_SAFE_INTEGER, "Your plan");
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}
