// The page around the app, for the server and for an exported run.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { LacunaError } from "../values/errors.ts";

/** The path leads to the same file from `src` and from `dist`. */
export function asset(name: "app.js" | "app.css"): string {
  try {
    return readFileSync(new URL(`../../dist/viewer/${name}`, import.meta.url), "utf8");
  } catch (cause) {
    throw new LacunaError("unsupported", "The viewer's page is not built. Run: npm run build", { cause });
  }
}

/** Should text ever be taken for markup, it could neither run nor load anything. Styles are inline. */
export const policy = (scripts: string): string =>
  `default-src 'none'; script-src ${scripts}; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;

export const scriptHash = (script: string): string =>
  `'sha256-${createHash("sha256").update(script).digest("base64")}'`;

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M6 2H2v12h4M10 2h4v12h-4" fill="none" stroke="#6366f1" stroke-width="2.5"/></svg>`;

export function pageStart(head: string): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lacuna</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(icon)}">
${head}
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<div id="app"></div>
`;
}

export const pageEnd = "</body>\n</html>\n";
