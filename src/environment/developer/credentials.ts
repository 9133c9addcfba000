// Settings files and variables, less the credentials in them.
import { withoutCredentials } from "../addresses.ts";
import { secretName } from "../variables.ts";

/** The last part of a name such as `//registry.example.com/:_authToken`. */
export function isCredential(name: string): boolean {
  const last = name.trim().replace(/["']/g, "").split(/[:./]/).at(-1) ?? "";
  return secretName.test(last) || /^(username|otp|client-?cert.*|certfile|.*header.*|.*cookie.*)$/i.test(last);
}

type Drops = (name: string) => boolean;

/** Comments go too, since an old token is often left in one. */
export async function cleaned(path: string, text: string, drops: Drops): Promise<string> {
  if (path.endsWith(".yml")) {
    const { parse, stringify } = await import("yaml");
    return stringify(pruned(parse(text) ?? {}, drops));
  }
  if (/\.toml$|cargo\/config$/.test(path)) {
    const { parse, stringify } = await import("smol-toml");
    return stringify(pruned(parse(text), drops));
  }
  let isDropped = false;
  const lines = text.split(/\r?\n/).filter((line) => {
    if (/^\s*([#;]|$)/.test(line)) return false;
    const name = /^\s*("[^"]*"|[^\s=]+)/.exec(line)?.[1] ?? "";
    // An indented line goes on with the value above it.
    isDropped = (/^\s/.test(line) && isDropped && !line.includes("=")) || (!/^\[|:\/\//.test(name) && drops(name));
    return !isDropped && !(name.includes("://") && /\/:/.test(name) && drops(name));
  });
  return `${withoutCredentials(lines.join("\n"))}\n`;
}

function pruned(value: unknown, drops: Drops): unknown {
  if (typeof value === "string") return withoutCredentials(value);
  if (Array.isArray(value)) return value.map((item) => pruned(item, drops));
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  const isTable = (item: unknown): boolean => typeof item === "object" && !Array.isArray(item);
  // Cargo's `env` holds variables of any name.
  const kept = Object.entries(value).filter(([name, item]) => name !== "env" && (isTable(item) || !drops(name)));
  return Object.fromEntries(kept.map(([name, item]) => [withoutCredentials(name), pruned(item, drops)]));
}
