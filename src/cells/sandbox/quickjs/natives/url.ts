import { list, oneOf, text } from "./input.ts";

const writable = "href protocol username password host hostname port pathname search hash".split(" ");

export type UrlParts = Record<string, string> & { href: string; search: string };

function partsOf(url: URL): UrlParts {
  return Object.fromEntries([...writable, "origin"].map((part) => [part, Reflect.get(url, part)])) as UrlParts;
}

/** Bounds the pieces of a URL that could be its host, since Punycode takes quadratic time and cannot be interrupted. */
function address(value: unknown): string {
  const whole = text(value);
  if (whole.startsWith("data:")) return whole;
  const pieces = whole.replace(/[\t\n\r]/g, "").split(/[/\\?#]+/, 2);
  for (const piece of pieces) text(piece, 2 ** 15);
  return whole;
}

export const urlOperations = {
  parseUrl: (input: unknown, base: unknown): UrlParts =>
    partsOf(new URL(address(input), base === null ? undefined : address(base))),
  changeUrl(href: unknown, part: unknown, value: unknown): UrlParts {
    const url = new URL(address(href));
    const name = oneOf(part, writable);
    Reflect.set(url, name, ["href", "host", "hostname"].includes(name) ? address(value) : text(value));
    return partsOf(url);
  },
  parseQuery: (query: unknown): [string, string][] => [...new URLSearchParams(text(query, 2 ** 22))],
  formatQuery: (pairs: unknown): string =>
    new URLSearchParams(
      list(pairs).map((pair): [string, string] => [text(list(pair)[0]), text(list(pair)[1])]),
    ).toString(),
};
