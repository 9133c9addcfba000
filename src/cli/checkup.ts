import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { confinementStatus } from "../environment/index.ts";
import { openStore } from "../log/stores/index.ts";
import { providerKeys, resolveModel } from "../models/index.ts";
import { messageOf } from "../values/errors.ts";

/** `warn`: something optional is missing. `fail`: agents cannot run as things are set up. */
interface Finding {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
}

type Result = [status: Finding["status"], detail: string];

const checks: Record<string, () => Result | Promise<Result>> = { node, compiler, model, store, sandbox, optional };

export async function checkup(): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [name, check] of Object.entries(checks)) {
    const [status, detail] = await Promise.resolve()
      .then(check)
      .catch((error: unknown): Result => ["fail", messageOf(error)]);
    findings.push({ name, status, detail });
  }
  return findings;
}

function node(): Result {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 20 || (major === 20 && minor >= 19)
    ? ["ok", process.version]
    : ["fail", `${process.version}; 20.19 or later is needed`];
}

async function compiler(): Promise<Result> {
  try {
    const { readTypeText } = await import("../contract/reader/text.ts");
    await readTypeText("{ count: number }");
    return ["ok", "TypeScript starts, and reads a type"];
  } catch {
    return [
      "fail",
      "TypeScript does not start. Install again with optional dependencies, or ship the output of `lacuna build`",
    ];
  }
}

async function model(): Promise<Result> {
  const name = process.env.LACUNA_MODEL;
  // Resolving a local model would download it.
  if (name?.startsWith("local/")) {
    return isInstalled("node-llama-cpp") ? ["ok", name] : ["fail", `${name} needs: npm install node-llama-cpp`];
  }
  if (name) return ["ok", `${name}, ${(await (await resolveModel(name)).priced()) ? "priced" : "with no known price"}`];
  const providers = Object.values(providerKeys);
  const set = providers.filter(({ variable }) => process.env[variable]).map(({ variable }) => variable);
  if (set.length > 0) return ["ok", `LACUNA_MODEL is not set; keys are in ${set.join(", ")}`];
  return ["warn", `LACUNA_MODEL is not set, nor any of ${providers.map(({ variable }) => variable).join(", ")}`];
}

async function store(): Promise<Result> {
  const where = process.env.LACUNA_STORE;
  if (where && (where.includes("://") || existsSync(where))) {
    return ["ok", `LACUNA_STORE opens, with ${(await (await openStore(where)).list()).length} sessions`];
  }
  const dir = mkdtempSync(join(tmpdir(), "lacuna-doctor-"));
  try {
    await (await (await openStore(join(dir, "probe.db"))).claim("probe")).release();
    return ["ok", "SQLite works"];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function sandbox(): Promise<Result> {
  const { ok, detail } = await confinementStatus();
  return [ok ? "ok" : "warn", detail];
}

function optional(): Result {
  const manifest = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const absent = Object.keys(manifest.peerDependencies).filter((name) => !isInstalled(name));
  return [
    "ok",
    absent.length > 0 ? `not installed, and needed only by their features: ${absent.join(", ")}` : "all installed",
  ];
}

function isInstalled(name: string): boolean {
  try {
    return Boolean(import.meta.resolve(`${name}/package.json`));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ERR_PACKAGE_PATH_NOT_EXPORTED";
  }
}
