import { stripVTControlCharacters, styleText } from "node:util";
import type { EditorTheme, MarkdownTheme } from "@mariozechner/pi-tui";
import { visible } from "../../text.ts";

export type Paint = (text: string) => string;

const paint =
  (style: Parameters<typeof styleText>[0]): Paint =>
  (text) =>
    process.env.NO_COLOR ? text : styleText(style, text);

export const plain: Paint = (text) => text;
export const bold = paint("bold");
export const dim = paint("dim");
export const red = paint("red");
export const green = paint("green");
export const yellow = paint("yellow");
export const cyan = paint("cyan");

/** Text from a model or a command, which must neither drive the terminal nor have a width that depends on it. */
export function clean(text: string): string {
  return visible(stripVTControlCharacters(text).replaceAll("\r", "")).replaceAll("\t", "  ");
}

export const markdownTheme: MarkdownTheme = {
  ...{
    heading: bold,
    bold,
    italic: paint("italic"),
    underline: paint("underline"),
    strikethrough: paint("strikethrough"),
  },
  ...{ link: cyan, linkUrl: dim, code: cyan, codeBlock: plain, codeBlockBorder: dim },
  ...{ quote: dim, quoteBorder: dim, hr: dim, listBullet: dim },
};

export const editorTheme: EditorTheme = {
  borderColor: dim,
  selectList: { selectedPrefix: cyan, selectedText: cyan, description: dim, scrollInfo: dim, noMatch: dim },
};
