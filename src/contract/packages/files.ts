import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ancestors } from "../files.ts";

export const languageFile: RegExp = /\/lib\.[\w.]+\.d\.ts$/;
export const nodeFile: RegExp = /\/node_modules\/(@types\/node|undici-types)\//;

/** The installed package that a declaration file belongs to. Paths are the compiler's, with forward slashes. */
export function packageOf(file: string): { folder: string; name: string } | undefined {
  const [folder, path] = /^(?:.*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file) ?? [];
  if (!folder || !path || languageFile.test(file)) return undefined;
  return { folder, name: path.replace(/^@types\/(.+)__/, "@$1/").replace(/^@types\//, "") };
}

/** A path that means the same wherever the project is installed. */
export function portable(file: string): string {
  return file.replace(/^.*?\/(?=node_modules\/)/, "");
}

/** Where a declaration file is on this machine, if it is here at all. */
export function installed(file: string): string | undefined {
  if (isAbsolute(file) && existsSync(file)) return file;
  const starts = [process.argv[1], import.meta.url && fileURLToPath(import.meta.url)].flatMap((path) =>
    path ? dirname(path) : [],
  );
  return [process.cwd(), ...starts]
    .flatMap(ancestors)
    .map((folder) => join(folder, portable(file)).replaceAll("\\", "/"))
    .find((path) => existsSync(path));
}
