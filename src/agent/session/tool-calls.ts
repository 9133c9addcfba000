// What the model is told of AI SDK tools, and how it calls one. Loaded only by an agent that has some.
import { comment, keyText } from "../../contract/print.ts";
import { schemaText } from "../../contract/schema-walk.ts";
import { inputOf } from "../../contract/tool-input.ts";
import { Image } from "../../values/media.ts";
import type { JsonSchema } from "../../values/message.ts";
import { head } from "../../values/text.ts";
import { needsApproval, outputOf, type SdkTool, shownOf } from "../../values/tools.ts";
import { reachable } from "../../values/walk.ts";
import { approvalId, currentFrame, type Invocation } from "../control/frame.ts";
import type { Declared } from "./attachments.ts";

/** A block of state is cut at 8,000. */
const blockChars = 7500;

export async function callTool(tool: SdkTool, invocation: Invocation): Promise<unknown> {
  const { gate, cell, signal } = currentFrame();
  // The approver holds the arguments, and a schema may pass its input on as it is.
  const input = await (await inputOf(tool)).parse(JSON.parse(JSON.stringify(invocation.args[0])), invocation.name);
  const context = { toolCallId: crypto.randomUUID(), messages: [], abortSignal: signal };
  const run = async (toolCallId: string): Promise<unknown> => {
    const output = await outputOf(tool, input, { ...context, toolCallId });
    const shown = await shownOf(tool, { toolCallId, input, output });
    const value = "value" in shown ? shown.value : shown.parts.map(partOf);
    // It is not of the type that `execute` declares.
    if (tool.toModelOutput) for (const object of reachable([value])) cell?.typing.trust(object);
    return value;
  };
  if (!gate || !(await needsApproval(tool, input, context))) return run(context.toolCallId);
  return gate.confirm(invocation, true, () => run(approvalId() ?? context.toolCallId));
}

function partOf(part: Record<string, string>): unknown {
  if (part.data === undefined) return part.text ?? part.url ?? part;
  const bytes = Buffer.from(part.data, "base64");
  return /^image\/(png|jpeg|gif|webp)$/.test(part.mediaType ?? "")
    ? new Image(bytes)
    : new Blob([bytes], { type: part.mediaType ?? "" });
}

function parameterOf(json: JsonSchema): string {
  const isOptional = json.type === "object" && !(Array.isArray(json.required) && json.required.length > 0);
  if (json.additionalProperties === false && Object.keys(json.properties ?? {}).length === 0) return "input?: {}";
  return `input${isOptional || Object.keys(json).length === 0 ? "?" : ""}: ${schemaText(json)}`;
}

export async function describeTools(
  field: string,
  tools: ReadonlyMap<string, SdkTool>,
): Promise<{ declared: Declared; block: string }> {
  const methods = await Promise.all(
    [...tools].map(async ([name, tool]) => {
      const parameter = parameterOf((await inputOf(tool)).json);
      const description = typeof tool.description === "string" ? tool.description.trim() : "";
      const remark = tool.toModelOutput ? " It gives a digest of its declared result." : "";
      const doc = comment((description + remark).trim(), {}, tool.needsApproval === true);
      const brief = `${name}: ${head(description.split(/(?<=\.)\s|\n/)[0] ?? "", 120)}`;
      return { name, parameter, brief, full: `${doc && `${doc}\n`}${keyText(name)}(${parameter})` };
    }),
  );
  const more = `doc(this.${field}.name) gives one's input.`;
  const listings = [
    ["Methods, each with its Input:", ...methods.map(({ full }) => full)],
    [more, ...methods.map(({ brief }) => brief)],
    [more, methods.map(({ name }) => name).join(" ")],
  ].map((lines) => lines.join("\n"));
  const block = listings.find((text) => text.length <= blockChars) ?? (listings.at(-1) as string);
  const signatures = methods.map(({ name, parameter }) => `${JSON.stringify(name)}(${parameter}): Promise<any>;`);
  return {
    block,
    declared: {
      type: `{\n${signatures.join("\n")}\n}`,
      // Approval is asked for inside the method, once the input is known to be valid.
      members: methods.map(({ name }) => ({ name, kind: "method", readonly: true, async: true, confirm: false })),
      doc: (member) => methods.find(({ name }) => name === member)?.full ?? block,
    },
  };
}
