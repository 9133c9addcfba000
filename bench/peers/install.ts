import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, pythonWith } from "../install.ts";
import { root } from "../project.ts";

const packages = {
  "@ai-sdk/openai-compatible": "3.0.103",
  "@earendil-works/pi-agent-core": "1.10.0",
  "@earendil-works/pi-ai": "1.10.0",
  "@langchain/core": "1.5.1",
  "@langchain/langgraph": "1.7.5",
  "@langchain/openai": "1.8.5",
  "@mastra/core": "1.85.0",
  "@openai/agents": "0.20.0",
  ai: "7.1.5",
  openai: "7.79.0",
  zod: "4.6.7",
};

function npm(cwd: string, ...args: string[]): void {
  // The settings that npm passes to a script, such as its prefix, would tie the new project to this one.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_")));
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
  execFileSync("npm", [...args, ...flags], { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
}

function modulesWith(name: string, dependencies: Record<string, string>): string {
  const folder = cached(name, dependencies, (folder) => {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
    npm(folder, "install");
  });
  return join(folder, "node_modules");
}

/** The `node_modules` that holds the frameworks. */
export function installFrameworks(): string {
  return modulesWith("node", packages);
}

/** The `node_modules` that holds only the AI SDK. */
export function installAiSdk(): string {
  return modulesWith("ai", { ai: packages.ai, zod: packages.zod });
}

/** The `node_modules` that holds Vercel's `run`. */
export function installRun(): string {
  return modulesWith("run", { run: "2.1.5" });
}

/** The Python that has NOOA. */
export function installNooa(): string {
  return pythonWith("python", ["nooa==0.0.10", "litellm==1.114.2"]);
}

/** Installs the packed Lacuna into an empty folder, as a user would but with no install scripts. */
export function installLacuna(folder: string): { mb: number; filesMb: number; scripts: number } {
  npm(root, "pack", "--pack-destination", folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  npm(folder, "install", ...readdirSync(folder).flatMap((file) => (file.endsWith(".tgz") ? `./${file}` : [])));
  const lock = JSON.parse(readFileSync(join(folder, "node_modules/.package-lock.json"), "utf8"));
  const installed: { hasInstallScript?: true }[] = Object.values(lock.packages);
  const megabytes = (...flags: string[]): number =>
    Number.parseInt(execFileSync("du", ["-sk", ...flags, "node_modules"], { cwd: folder, encoding: "utf8" }), 10) /
    1024;
  return {
    mb: megabytes(),
    filesMb: megabytes("--apparent-size"),
    scripts: installed.filter(({ hasInstallScript }) => hasInstallScript).length,
  };
}
