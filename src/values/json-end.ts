/**
 * Where the object or array that opens at `start` ends, or `undefined` if the text stops first. Only brackets and
 * strings are followed, so JSON that is sloppy but whole has an end, and JSON that was cut off has none.
 */
export function jsonEnd(text: string, start: number): number | undefined {
  let depth = 0;
  let quote = "";
  let last = "";
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (quote) {
      if (char === "\\") at++;
      else if (char === quote) quote = "";
    } else if (char === '"' || (char === "'" && "[{,:=".includes(last))) quote = char;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
    if (char > " ") last = char;
  }
  return undefined;
}
