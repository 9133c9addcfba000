import { z } from "zod";
import { count, optionsOf, positive } from "../values/options.ts";
import type { Price, Settings } from "./model.ts";

const rate = z.number().min(0);
const price = optionsOf<Price>({ input: rate, output: rate, cacheRead: rate, cacheWrite: rate }, ["input", "output"]);

/** Providers define these too, but leave running them to the caller. */
const runByCaller = /\.(bash|computer|text_editor|memory|local_shell|shell|apply_patch|custom)(_|$)/;
const hostedTool = z.custom((tool) => {
  const { id, execute } = Object(tool);
  return tool === "web_search" || (/^[\w-]+\.\w+$/.test(id) && !runByCaller.test(id) && !execute);
}, '"web_search", or a tool that runs at the provider, such as anthropic.tools.webFetch_20250910()');

export const settingsOptions = optionsOf<Settings>({
  reasoning: z.enum(["none", "low", "medium", "high"]),
  temperature: z.number().min(0),
  maxOutputTokens: count,
  contextTokens: count,
  stallSeconds: positive,
  price,
  hostedTools: z.array(hostedTool),
  providerOptions: z.record(z.string(), z.record(z.string(), z.unknown())),
});
