// Reading numbers as people and models write them. A number is read whole or not at all.
import { lastBoxed } from "./answers.ts";

/** Which of the two is the decimal mark where both could be, as in 1,234 and 1.234. */
export type DecimalMark = "." | ",";

const superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺";
const scales: Record<string, number> = { hundred: 2, k: 3, thousand: 3, million: 6, billion: 9, trillion: 12 };

/** LaTeX and typography, as plain text. */
export function plainNumbers(text: string): string {
  return text
    .replace(new RegExp(`[${superscripts}]+`, "g"), "^$&")
    .replace(/(?<=\d)(?=[¼-¾⅐-⅞])/g, " ")
    .normalize("NFKC")
    .replace(/\{,\}|,\\!/g, ",")
    .replace(/\\(?:text\w*|math\w+|mbox)\{([^{}]*)\}/g, "$1")
    .replace(/\\[dt]?frac\s*(\d)(\d)/g, " $1/$2")
    .replace(/([-−]?)\\[dt]?frac\s*\{\s*([-−]?[\d.,]+)\s*\}\s*\{\s*([-−]?[\d.,]+)\s*\}/g, " $1$2/$3")
    .replace(/\^\{\s*([-−+]?\d+)\s*\}/g, "^$1")
    .replace(/\\(?:times|cdot)|·/g, "×")
    .replace(/\\([$%])|\\[,;! ]/g, (_, sign = " ") => sign)
    .replace(/(?<=\d) {2,}(?=\d+\/)/g, " ")
    .replace(/[−‐‑‒–]/g, "-")
    .replace(/(?<![\p{L}\p{N}])—(?=\d)/gu, "-")
    .replaceAll("⁄", "/");
}

/** Digits with their separators, as JavaScript writes them. Undefined if they are no one number, as 1,2,3 is not. */
function numeral(digits: string, mark: DecimalMark): string | undefined {
  const readings = (mark === "." ? [".", ","] : [",", "."]).map((point) => {
    const [whole = "", fraction, ...more] = digits.split(point);
    const isGrouped = /^(\d*|[1-9]\d{0,2}([ '’.,])\d{3}(\2\d{3})*|[1-9]\d?(,\d\d)+,\d{3})$/.test(whole);
    if (!isGrouped || more.length > 0 || !/^\d*$/.test(fraction ?? "")) return undefined;
    return whole.replace(/\D/g, "") + (fraction ? `.${fraction}` : "");
  });
  return readings.find((reading) => reading);
}

const digits = String.raw`(?:\d{1,3}(?: \d{3})+(?![\d/])|\d+|(?<![\w.])(?=\.\d))(?:[.,'’]\d+)*`;
const term = String.raw`${digits}(?:e[-+]?\d+)?`;
const sign = String.raw`(?:(?<![\p{L}\p{N})])-|\b(?:negative|(?<!\d )minus) )`;
/** What joins numbers into something larger: a fraction, a power, a sum, a range, a date or a time. */
const joint = String.raw`(?: ?[/^×] ?-?|[-+*x:]| [-+*x] | (?=\d+/\d)|\*\*)`;
const span = new RegExp(
  String.raw`(?<minus>${sign})?(?:\p{Sc} ?|\b(?:USD|EUR|GBP|Rs\.?))?(?<late>(?<=\p{Sc})-)?` +
    String.raw`(?:(?<=USD|EUR|GBP|Rs)|(?<![\p{sc=Latin}\d_^]|\d[.,]|[\p{sc=Latin}^]-))(?<body>${term}(?:${joint}${term})*)` +
    String.raw`(?:(?: (?=\w\w)|(?=k))(?<scale>${Object.keys(scales).join("|")})\b)?`,
  "giu",
);
/** A number next to one of these is a part of a formula. */
const formulaBefore =
  /(?:√|\\?sqrt|\b(?:log|ln|sin|cos|tan|exp)|\\[dt]?frac|\}(?=\{)|(?:π|\bpi|[)}]) ?[/^×]|\^)[ ({]*$/;
const formulaAfter = /^(?: ?(?:π|\\pi\b|pi\b|√|\\?sqrt|\\[dt]?frac)|\^(?! ?\{?\\circ)| ?[/×] ?[(π√\\])/;

function valueIn(body: string, mark: DecimalMark): string | undefined {
  const simple = (text: string): string | undefined => {
    const [, mantissa = "", exponent = ""] = /^(.*?)(e[-+]?\d+)?$/i.exec(text) ?? [];
    const read = numeral(mantissa, mark);
    return read && read + exponent;
  };
  const [, factor, tens] = /^(?:(.+?) ?[×x*] ?)?10\^(-?\d+)$/.exec(body) ?? [];
  if (tens) return `${simple(factor ?? "1")}e${tens}`;
  const [, base, power] = /^([^^]+)\^(-?\d+)$/.exec(body) ?? [];
  if (base) return String(Number(simple(base)) ** Number(power));
  const [, whole = "0", over, minus, under] = /^(?:(\d+) (?=\d+\/))?([^/]+?) ?\/ ?(-?)([^/]+)$/.exec(body) ?? [];
  if (over && under) return String(Number(whole) + (Number(simple(over)) / Number(simple(under))) * (minus ? -1 : 1));
  return simple(body);
}

interface Found {
  /** In JavaScript's notation, so that no digit of a long integer is lost. Undefined for what is no one number. */
  numeral: string | undefined;
  start: number;
  end: number;
}

/** Every number in a plain text. */
export function numbersIn(text: string, mark: DecimalMark = "."): Found[] {
  return Array.from(text.matchAll(span), ({ 0: all, index: start, groups: { minus, late, body = "", scale } = {} }) => {
    const end = start + all.length;
    const inFormula =
      formulaBefore.test(text.slice(Math.max(0, start - 12), start)) || formulaAfter.test(text.slice(end, end + 12));
    const read = inFormula ? undefined : valueIn(body, mark);
    const scaled = scale ? `${Number(read)}e${scales[scale.toLowerCase()]}` : read;
    return {
      numeral: Number.isFinite(Number(scaled)) ? `${minus || late ? "-" : ""}${scaled}` : undefined,
      start,
      end,
    };
  });
}

const answerMark = /####(?=[ \t]*[-−–\p{Sc}\d.\\])|\\boxed\{|^A:|\banswer\**\s*(?::|is\b\**:?)/gimu;
/** What follows these explains the answer. */
const aside = /(?<=\d[^\n]*?)(?:[.;!?]\s|\s\((?=[^)]*(?:[a-z]|=))|\b(?:because|since|where|when|which|if|not)\b)/i;

/** The result that a reply gives: the number after its last answer mark, else its last. */
export function finalNumeral(reply: string, decimal: DecimalMark = "."): string | undefined {
  const mark = [...reply.matchAll(answerMark)].at(-1);
  const rest = mark ? reply.slice(mark.index + mark[0].length) : "";
  const boxed = mark?.[0] === "\\boxed{" ? lastBoxed(reply) : undefined;
  const line = plainNumbers(boxed ?? rest.trimStart().slice(0, 1000).split("\n")[0] ?? "").split(aside)[0] ?? "";
  const stated = line.slice(line.search(/[^=≈]*$/));
  const [first, second] = numbersIn(stated, decimal);
  if (!first && boxed === undefined) return numbersIn(plainNumbers(reply), decimal).at(-1)?.numeral;
  if (!first || /\bnot\W*$/i.test(stated.slice(0, first.start))) return undefined;
  const wavers = second && /^[ ,$*]*(?:or|to)[ $*]*(?:maybe |perhaps )?$/i.test(stated.slice(first.end, second.start));
  return wavers && Number(second.numeral) !== Number(first.numeral) ? undefined : first.numeral;
}

export function finalNumber(reply: string): number | undefined {
  const found = finalNumeral(reply);
  return found === undefined ? undefined : Number(found);
}
