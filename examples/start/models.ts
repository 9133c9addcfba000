import { type ScriptedModel, scripted } from "lacuna/testing";
import { smollmGguf } from "../../scripts/convert/index.ts";

export interface Choice {
  model: string | ScriptedModel;
  label: string;
  /** Makes the model's file, where it cannot simply be downloaded. */
  prepare?(): Promise<unknown>;
  /** Whether to go on to the next choice if this one cannot be fetched or loaded. */
  optional?: boolean;
}

const hosted = {
  ANTHROPIC_API_KEY: "anthropic/claude-haiku-4-5",
  OPENAI_API_KEY: "openai/gpt-5.4-mini",
  GOOGLE_GENERATIVE_AI_API_KEY: "google/gemini-3.5-flash",
  GEMINI_API_KEY: "google/gemini-3.5-flash",
  GOOGLE_API_KEY: "google/gemini-3.5-flash",
  OPENROUTER_API_KEY: "openrouter/anthropic/claude-haiku-4.5",
};

/** Ablest first. */
const embedded = ["qwen3-4b", "qwen2.5-coder-1.5b", "smollm2-1.7b"];

/** For a mirror of the hub that serves only safetensors. Ablest first. */
const converted = ["HuggingFaceTB/SmolLM2-1.7B-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"];

/** What SmolLM2-1.7B-Instruct wrote for this task. It holds no data, so it stays right when the lock file changes. */
const recordedCell = `const result = libraries.filter(library => library.license === license);
finish(result);`;

/** The models to try, in order. */
export function choices(): Choice[] {
  const named = process.env.LACUNA_MODEL || Object.entries(hosted).find(([key]) => process.env[key])?.[1];
  if (named) return [{ model: named, label: named }];
  console.error("No provider's key is set, so a model will run on this machine. The first run downloads 1 to 4 GB.");
  return [
    ...embedded.map((name) => ({ model: `local/${name}`, label: `local/${name}`, optional: true })),
    ...converted.map((repo) => ({
      model: `local/${repo}`,
      label: `local/${repo}`,
      optional: true,
      prepare: () => smollmGguf(repo),
    })),
    {
      model: scripted([{ code: recordedCell }]),
      label: "a RECORDING (no model is running; SmolLM2-1.7B-Instruct wrote the cell earlier, and it executes now)",
    },
  ];
}
