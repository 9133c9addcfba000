/** A minus sign counts unless it joins two things, as in 16-3. Commas count only between groups of three digits. */
const number = /((?<![\w)])[-−])?[$€£]?((?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)(e[-+]?\d+)?/gi;

/** Every number in a text, whole: 711 holds no 11. */
function numbersIn(text: string): number[] {
  return Array.from(text.replace(/\{,\}|,\\!/g, ",").matchAll(number), ([, minus, digits = "", exponent = ""]) =>
    Number(`${minus ? "-" : ""}${digits.replaceAll(",", "")}${exponent}`),
  );
}

/** The number that a reply gives as its result: the first after its last answer mark, else its last. */
export function finalNumber(text: string): number | undefined {
  const mark = [...text.matchAll(/####(?=[ \t]*[-−$\d.])|\\boxed\{|^A:|\banswer\**\s*(?::|is\b)/gim)].at(-1);
  const line = mark
    ? (text
        .slice(mark.index + mark[0].length)
        .trimStart()
        .split("\n")[0] ?? "")
    : "";
  return numbersIn(line.slice(line.lastIndexOf("=") + 1))[0] ?? numbersIn(text).at(-1);
}
