import { expect, test } from "vitest";
import { withoutWeb } from "./web.ts";

const own = { name: "web_search", input_schema: {} };
const claude = { type: "web_search_20250305", name: "web_search" };
const functionDeclarations = [{ name: "google_search" }];

test.each([
  [{ tools: [own, { type: "web_fetch_20250910" }, { type: "mcp_toolset" }], mcp_servers: [{}] }, { tools: [own] }],
  [
    { tools: [{ type: "web_search" }, { type: "custom", name: "mcp" }, { type: "mcp" }], tool_choice: "auto" },
    { tools: [{ type: "custom", name: "mcp" }], tool_choice: "auto" },
  ],
  [{ tools: [{ functionDeclarations, googleSearch: {} }, { url_context: {} }] }, { tools: [{ functionDeclarations }] }],
  [{ web_search_options: {}, plugins: [{ id: "web" }, { id: "file-parser" }] }, { plugins: [{ id: "file-parser" }] }],
  [{ tools: [] }, { tools: [] }],
])("%j loses its ways to the web, and nothing else", (given, sent) => {
  expect(withoutWeb(given)).toEqual(sent);
});

test.each([
  { tools: [claude] },
  { tools: [{ name: "read" }, claude], tool_choice: { type: "tool", name: "web_search" } },
  { tools: [{ type: "function" }, { type: "web_search_preview" }], tool_choice: { type: "web_search_preview" } },
  { tools: { googleSearch: {} } },
])("%j is only a search, and is refused", (given) => {
  expect(() => withoutWeb(given)).toThrow("no network");
});
