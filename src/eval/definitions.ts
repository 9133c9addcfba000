// What the authors of benchmarks and harnesses write, as schemas. A misspelt member would otherwise be ignored.
import { z } from "zod";
import { caps, env, hostPorts, mounts, network } from "../environment/options.ts";
import { callback, optionsOf, text } from "../values/options.ts";
import type { EnvironmentSpec } from "./types.ts";

export const features = ["tools", "user", "environment", "media", "cells"] as const;

const value = z.custom((given) => /^(string|number|boolean)$/.test(typeof given), "a string, a number, true or false");
export const optionSpecs = z.record(
  z.string(),
  optionsOf({ default: value, doc: z.string(), choices: z.array(value), path: z.boolean() }, ["default"]),
);

export const environmentSpec = optionsOf<EnvironmentSpec>({
  image: text,
  dockerfile: text,
  platform: text,
  workdir: text,
  folder: text,
  mounts,
  env,
  network,
  hostPorts,
  caps,
  setup: callback,
});
