// SkillsBench keeps each skill in environment/skills/<name>/SKILL.md.
import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { skillFields, splitFrontMatter } from "../../../tools/front-matter.ts";
import { readText } from "../../data/records.ts";
import type { Config } from "./config.ts";

export interface Skill {
  /** That of its folder. */
  name: string;
  description: string;
}

export const skillsOnHost = (folder: string): string => join(folder, "environment", "skills");

export const skillsInside = ({ config }: { config: Config }): string => config.environment.skills_dir ?? "/skills";

export async function readSkills(folder: string): Promise<Skill[]> {
  const root = skillsOnHost(folder);
  const skills: Skill[] = [];
  for (const name of existsSync(root) ? readdirSync(root).sort() : []) {
    const path = join(root, name, "SKILL.md");
    if (!existsSync(path)) continue;
    const { description } = await skillFields(splitFrontMatter(await readText(path)).header ?? "");
    skills.push({ name, description });
  }
  return skills;
}

/** Every harness is told of the skills in the same words, whether or not it has a mechanism of its own. */
export function listSkills(task: { config: Config; skills: readonly Skill[] }): string | undefined {
  const root = skillsInside(task);
  const intro = "A skill is a folder of instructions and scripts. Read a skill's SKILL.md if it fits the task.";
  if (task.skills.length === 0) return task.config.environment.skills_dir && `${intro} Skills are in ${root}.`;
  const lines = task.skills.map(({ name, description }) => `- ${posix.join(root, name, "SKILL.md")}: ${description}`);
  return [intro, ...lines].join("\n");
}
