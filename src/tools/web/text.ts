// From a page's bytes to text that a model can read.
import type { FormatCallback, SelectorDefinition } from "html-to-text";
import { LacunaError } from "../../values/errors.ts";
import type { Fetched } from "./request.ts";

/** html-to-text slows with the square of the depth, so a page is read only until it nests deeper than this. */
const maxDepth = 500;

interface Text {
  title: string;
  text: string;
  cut?: true;
}

export async function textOf({ url, type, body }: Fetched): Promise<Text> {
  const start = body.toString("latin1", 0, 2048);
  const [kind = ""] = type.toLowerCase().split(";");
  const isText = kind
    ? /^text\/|json|xml|javascript|yaml/.test(kind) && !kind.includes("officedocument")
    : !start.includes("\0");
  if (!isText)
    throw new LacunaError("unsupported", `${url.href} is ${kind || "binary data"}. Only HTML and text can be read.`);
  const isHtml = kind ? kind.includes("html") : /<html|<!doctype html/i.test(start);
  const { decodeBuffer } = await import("encoding-sniffer");
  const text = decodeBuffer(body, {
    transportLayerEncodingLabel: /charset=["']?([\w-]+)/i.exec(type)?.[1],
    defaultEncoding: "utf-8",
    // Plain text declares itself only by a BOM: a <meta> in it is content.
    maxBytes: isHtml ? 2048 : 3,
  });
  return isHtml ? fromHtml(text, url) : { title: "", text };
}

const each = (selectors: string, format: string, options?: object): SelectorDefinition[] =>
  selectors.split(",").map((selector) => ({ selector, format, options }));

const selectors: SelectorDefinition[] = [
  ...each("script,style,template,noscript,svg,iframe,nav,select,img,[hidden]", "skip"),
  ...each("table,ul,ol,dl,blockquote,figure,hr", "paragraph"),
  ...each("dt,dd,caption,figcaption,details,summary", "block", { leadingLineBreaks: 1, trailingLineBreaks: 1 }),
  ...[1, 2, 3, 4, 5, 6].flatMap((level) => each(`h${level}`, "marked", { prefix: "#".repeat(level), breaks: 2 })),
  ...each("li", "marked", { prefix: "-", breaks: 1 }),
  ...each("td,th", "cell"),
  ...each("tr", "row"),
  ...each("title", "title"),
  ...each("a", "link"),
];

/** Headings, list items, table rows and links come out as in Markdown. Without `base`, links are only their text. */
export async function fromHtml(html: string, base?: URL): Promise<Text> {
  const { convert } = await import("html-to-text");
  let title = "";
  const formatters: Record<string, FormatCallback> = {
    title({ children }) {
      title ||= children.map(({ data }) => data).join("");
    },
    marked({ children }, walk, builder, { prefix, breaks }) {
      builder.openBlock({ leadingLineBreaks: breaks });
      walk(children, builder);
      builder.closeBlock({ trailingLineBreaks: breaks, blockTransform: (text) => text && `${prefix} ${text}` });
    },
    row({ children }, walk, builder) {
      builder.openBlock({ leadingLineBreaks: 1 });
      walk(children, builder);
      builder.closeBlock({ trailingLineBreaks: 1, blockTransform: (text) => text.replace(/\s+/g, " ").trim() });
    },
    cell({ children }, walk, builder) {
      builder.addInline(" | ");
      walk(children, builder);
    },
    link({ attribs: { href }, children }, walk, builder) {
      const target = base && href && href[0] !== "#" ? URL.parse(href, base.href) : null;
      const isLink = target !== null && /^https?:$/.test(target.protocol);
      // The bracket comes with the first word, so that a link around a picture leaves nothing.
      let words = 0;
      builder.pushWordTransform((word) => (isLink && words++ === 0 ? `[${word}` : word));
      walk(children, builder);
      builder.popWordTransform();
      if (words > 0) builder.addInline(`](${target})`, { noWordTransform: true });
    },
  };
  const end = await tooDeepAt(html);
  const converted = convert(html.slice(0, end), {
    baseElements: { selectors: [] },
    limits: { maxInputLength: undefined },
    wordwrap: false,
    formatters,
    selectors,
  });
  // A link that ends in a space or a block gets that after its address.
  const text = converted.replace(/(?<!\s)(\s+)(\]\(https?:\S*\))\s*/g, "$2$1").trim();
  return { title: title.trim().replace(/\s+/g, " ").slice(0, 300), text, ...(end !== undefined && { cut: true }) };
}

async function tooDeepAt(html: string): Promise<number | undefined> {
  const { Parser } = await import("htmlparser2");
  let depth = 0;
  const parser: InstanceType<typeof Parser> = new Parser({
    onopentag: () => ++depth > maxDepth && parser.pause(),
    onclosetag: () => depth--,
  });
  parser.end(html);
  return depth > maxDepth ? parser.endIndex + 1 : undefined;
}
