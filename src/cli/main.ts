#!/usr/bin/env node
import { readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import { Command, CommanderError } from "commander";
import { LacunaError, messageOf } from "../values/errors.ts";
import { visible } from "./text.ts";
import { UsageError } from "./usage.ts";

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("lacuna")
  .description(description)
  .version(version)
  .exitOverride()
  .showHelpAfterError("Add --help for an example.");
program.addHelpText("after", `\nExample:\n  lacuna run support.ts Support.triage '"My kettle leaks"'`);

// Each file in commands/ registers one command, and loads what that needs only when it runs.
const files = readdirSync(new URL("commands", import.meta.url)).filter(
  (file) => /^\w+\.[jt]s$/.test(file) && extname(file) === extname(import.meta.url),
);
for (const command of await Promise.all(files.sort().map((file) => import(`./commands/${file}`))))
  command.default(program);

// As in `lacuna trace list | head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    const known = error instanceof LacunaError || error instanceof UsageError;
    const stack = !known && error instanceof Error ? error.stack : undefined;
    console.error(visible(stack ?? `Error: ${messageOf(error)}`));
    process.exitCode =
      error instanceof UsageError ? 2 : error instanceof LacunaError && error.code === "aborted" ? 130 : 1;
  }
}
