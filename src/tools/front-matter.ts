/** The YAML between a Markdown file's opening `---` lines, and what follows it. The text has LF line ends. */
export function splitFrontMatter(text: string): { header: string | undefined; body: string } {
  const match = /^\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s.exec(text);
  return { header: match?.[1], body: text.slice(match?.[0].length) };
}

/** A SKILL.md's name and description, each as one line, or empty. Mistakes in its other fields do no harm. */
export async function skillFields(header: string): Promise<{ name: string; description: string }> {
  const { parseDocument } = await import("yaml");
  // Published headers hold prose with colons, # and brackets, which YAML allows unquoted only in a block.
  const unquoted = /^(?!name:[^:\n]*$)([\w-]+):[ \t]*(?=\s*[^\s"'|>])/gm;
  const asBlocks = header.replaceAll("\u00a0", " ").replace(unquoted, "$1: >\n ");
  const fields = parseDocument(asBlocks, { schema: "failsafe" });
  const line = (value: unknown): string => (typeof value === "string" ? value.replace(/\s+/g, " ").trim() : "");
  return { name: line(fields.get("name")), description: line(fields.get("description")) };
}
