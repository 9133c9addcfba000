import type { PackageOrigin } from "./origin.ts";

const namesChars = 240;

/** All that the prompt says of a package's type. The model knows most packages, and `doc()` has the rest. */
export function packageLine(name: string, { name: from, members }: PackageOrigin): string {
  if (members.includes("$inferSelect"))
    return `// ${name}<Row> is a table of "${from}". Each column is a member of it.`;
  const list = members.join(", ");
  const has = list.length > namesChars ? `${members.length} members` : list;
  return `// ${name} is from "${from}". It has ${has || "no members"}; doc() shows it or any member.`;
}
