import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../tools/fixtures/workspace.ts";
import { picturesIn } from "./mentions.ts";

test.each([
  ["See @a.png, and (@a.png).", ["a.png"]],
  ['See @"b c.JPG"', ["b c.JPG"]],
  ["Dropped: DIR/b\\ c.JPG and 'DIR/a.png'", ["b c.JPG", "a.png"]],
  ["Rename a.png, make @new.png and read @d.txt", []],
])("the pictures in %j", (text, names) => {
  const folder = folderWith({ "a.png": "", "b c.JPG": "", "d.txt": "" });
  expect(picturesIn(text.replaceAll("DIR", folder), folder)).toEqual(names.map((name) => join(folder, name)));
});
