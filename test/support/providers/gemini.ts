// Google's Gemini API, as it treats Gemini 3 models.
import { checkPairs, found, halves, must, onlyKeys, say, signText, walk } from "./rules.ts";
import type { Conversation, Wire } from "./types.ts";

const statuses: Record<number, string> = { 400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE" };

function checkSchema(schema: any): void {
  walk(schema, (node) => {
    const limits = "minItems maxItems minLength maxLength minimum maximum pattern";
    onlyKeys(node, `type format title description nullable enum properties required items anyOf ${limits}`, "schema");
    must(node.type || node.anyOf, "schema.type: must be specified");
    must(node.type !== "array" || node.items?.constructor === Object, "schema.items: missing field");
    must(
      node.type !== "object" || Object.keys(node.properties ?? {}).length > 0,
      "schema.properties: should be non-empty for OBJECT type",
    );
    must(
      node.type !== "string" || /^(undefined|enum|date-time)$/.test(node.format),
      "schema.format: only 'enum' and 'date-time' are supported for STRING type",
    );
  });
}

function readModel(parts: any[], seen: Conversation): void {
  const first = parts.find((part) => part.functionCall);
  if (first && first.thoughtSignature !== "skip_thought_signature_validator") {
    must(first.thoughtSignature, "Function call is missing a thought_signature in functionCall parts.");
    must(first.thoughtSignature === signText(first.functionCall.name), "Corrupted thought signature.");
    seen.signed++;
  }
  for (const { text, thought, functionCall: call, toolCall, toolResponse, thoughtSignature } of parts) {
    if (toolCall || toolResponse) {
      must(seen.searches && thoughtSignature === signText("search"), "Corrupted thought signature.");
      continue;
    }
    must(!call || call.args?.constructor === Object, "Invalid value at 'function_call.args' (google.protobuf.Struct)");
    if (call) say(seen.messages, "assistant", `${call.name}(${JSON.stringify(call.args)})`, call.id);
    else if (!thought) say(seen.messages, "assistant", text);
  }
}

function readUser(parts: any[], before: any, seen: Conversation): void {
  const count = (list: any[], key: string): number => list.filter((part) => part[key]).length;
  must(
    count(parts, "functionResponse") === count(before?.parts ?? [], "functionCall"),
    "Please ensure that the number of function response parts is equal to the number of function call parts.",
  );
  for (const { text, inlineData, functionResponse: result } of parts) {
    if (!result) say(seen.messages, "user", text ?? `[${inlineData.mimeType}]`);
    else {
      must(
        !JSON.stringify(result.response).includes('"$ref":'),
        "The referenced name in function_response.response does not match a part.",
      );
      seen.messages.push({ role: "tool", text: result.response.content, ids: [result.id] });
    }
  }
}

export const gemini: Wire = {
  path: /^\/v1beta\/models\/[^/]+:streamGenerateContent\?alt=sse$/,
  keyOf: (headers) => headers["x-goog-api-key"],
  read({ contents, systemInstruction, tools = [], generationConfig }, prefix) {
    const declared = tools.flatMap((tool: any) => tool.functionDeclarations ?? []);
    const schema = generationConfig?.responseSchema;
    for (const one of [schema, ...declared.map((tool: any) => tool.parameters)]) if (one) checkSchema(one);
    const system = systemInstruction?.parts.map((part: any) => part.text).join("\n") ?? "";
    const seen: Conversation = {
      system,
      messages: [],
      tools: declared.map((tool: any) => tool.name),
      searches: tools.some((tool: any) => tool.googleSearch),
      schema,
      signed: 0,
    };
    prefix.add("system", { system, declared });
    for (const [at, { role, parts }] of contents.entries()) {
      must(parts.length > 0 && parts.every((part: any) => part.text !== ""), "contents.parts must not be empty.");
      if (role === "model") readModel(parts, seen);
      else readUser(parts, contents[at - 1], seen);
      prefix.add(role, { parts });
    }
    checkPairs(seen.messages);
    return seen;
  },
  write({ reasoning, text, calls, finish, reason, search, tokens }) {
    const hosted = { id: "search_1", toolType: "GOOGLE_SEARCH_WEB" };
    const searched = [
      { toolCall: { ...hosted, args: { queries: [search] } } },
      { toolResponse: { ...hosted, response: {} } },
    ];
    const groundingMetadata = search && { groundingChunks: [{ web: { uri: found.url, title: found.title } }] };
    const parts = [
      ...halves(reasoning ?? "").map((text) => ({ text, thought: true })),
      ...(search ? searched.map((part) => ({ ...part, thoughtSignature: signText("search") })) : []),
      ...halves(text).map((text) => ({ text })),
      // Only the first of several calls is signed. Arguments travel as an object, so they cannot be broken JSON.
      ...calls.map(({ id, name, input }, at) => ({
        functionCall: { id, name, args: JSON.parse(input) },
        thoughtSignature: at === 0 ? signText(name) : undefined,
      })),
    ];
    const usageMetadata = tokens && {
      promptTokenCount: tokens.input,
      cachedContentTokenCount: tokens.cached,
      candidatesTokenCount: tokens.output,
    };
    const usual = finish ? { length: "MAX_TOKENS", filter: "SAFETY" }[finish] : "STOP";
    const finishReason = reason === undefined ? usual : reason;
    return [
      ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
      {
        candidates: [{ content: { role: "model", parts: [{ text: "" }] }, finishReason, groundingMetadata }],
        usageMetadata,
      },
    ];
  },
  error: (code, message) => ({ error: { code, message, status: statuses[code] ?? "INTERNAL" } }),
  streamError: { error: { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" } },
  overflow: "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
  badKey: () => [400, "API key not valid. Please pass a valid API key."],
};
