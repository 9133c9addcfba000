import { z } from "zod";
import { count, optionsOf } from "../values/options.ts";
import type { Settings } from "./model.ts";

export const settingsOptions = optionsOf<Settings>({
  reasoning: z.enum(["none", "low", "medium", "high"]),
  temperature: z.number().min(0),
  maxOutputTokens: count,
  contextTokens: count,
  providerOptions: z.record(z.string(), z.record(z.string(), z.unknown())),
});
