const withoutScheme = (name: string): string => name.replace(/^node:/, "");

/** The entry of `imports` that a cell asks for. Throws if there is none. */
export function listed(name: unknown, imports: readonly string[]): string {
  const found = typeof name === "string" && imports.find((entry) => withoutScheme(entry) === withoutScheme(name));
  if (found) return found;
  const instead =
    imports.length > 0 ? `The modules you can import are: ${imports.join(", ")}.` : "No modules can be imported.";
  throw new Error(
    `Cannot import "${String(name)}". ${instead} Use \`this\`, the variables and the language's built-ins.`,
  );
}
