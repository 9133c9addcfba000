// Tools that the provider runs, and that reach the web whatever the environment's network is.
import { type Loose, object, objects } from "../../../trace/loose.ts";
import { LacunaError } from "../../../values/errors.ts";

/** The `type` of such a tool or, at Gemini, its key. A program's own functions have neither, whatever their names. */
const kinds = /web_?(search|fetch)|^(x_search|browser_search|mcp)|^google_?(search|maps)|^url_?context/i;
/** Members of a request that switch the same on. The last two are xAI's and Qwen's. */
const switches = ["mcp_servers", "web_search_options", "search_parameters", "enable_search"];

/** Throws if the request is for nothing but a search, since without the tool the model would make up its results. */
export function withoutWeb(given: Loose): Loose {
  const body = Object.fromEntries(Object.entries(given).filter(([name]) => !switches.includes(name)));
  // OpenRouter's search.
  if (body.plugins) body.plugins = objects(body.plugins).filter(({ id }) => id !== "web");
  const all = objects([body.tools].flat());
  const isWeb = (tool: Loose): boolean => kinds.test(String(tool.type));
  if (!all.some((tool) => isWeb(tool) || Object.keys(tool).some((key) => kinds.test(key)))) return body;
  const tools = all
    .filter((tool) => !isWeb(tool))
    .map((tool) => Object.fromEntries(Object.entries(tool).filter(([key]) => !kinds.test(key))))
    .filter((tool) => Object.keys(tool).length > 0);
  const choice = object(body.tool_choice);
  const isForced = isWeb(choice) || all.some((tool) => isWeb(tool) && tool.name && tool.name === choice.name);
  if (tools.length > 0 && !isForced) return { ...body, tools };
  throw new LacunaError("invalid", "This task has no network, so the web cannot be searched or read.");
}
