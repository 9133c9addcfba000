import { type Attachment, attach } from "../../../agent/extend.ts";
import { comment } from "../../../contract/print.ts";
import { schemaText } from "../../../contract/schema-walk.ts";
import type { HarnessContext } from "../../harness.ts";
import type { TaskTool } from "../../types.ts";
import { bySafeName } from "./conversation.ts";

/** The task's tools. They are declared in the user's first message. */
export class Toolbox {
  /** @hidden */
  readonly declarations: string;
  /** Whether a tool has been called whose calls are only recorded. @hidden */
  hasRecorded = false;
  readonly #lines = new Map<string, string>();

  constructor(tools: readonly TaskTool[], call: HarnessContext["call"]) {
    for (const [name, tool] of bySafeName(
      tools,
      /^(?!(then|constructor|declarations|hasRecorded|__proto__)$)[A-Za-z_$][\w$]*$/,
    )) {
      const { description, parameters } = tool;
      const optional = Array.isArray(parameters.required) && parameters.required.length > 0 ? "" : "?";
      const signature = `${name}(args${optional}: ${schemaText(parameters)}): Promise<${tool.run ? "any" : "void"}>;`;
      this.#lines.set(name, `${comment(description)}\n${signature}`.trim());
      const run = (args: unknown): Promise<unknown> => {
        this.hasRecorded ||= !tool.run;
        return call(tool.name, args);
      };
      Object.assign(this, { [name]: run });
    }
    this.declarations = `{\n${[...this.#lines.values()].join("\n")}\n}`;
  }

  [attach](): Attachment {
    const names = [...this.#lines.keys()];
    return {
      context: () => `Call as await this.tools.NAME({ … }). Names: ${names.join(", ")}`,
      declare: () => ({
        type: this.declarations,
        members: names.map((name) => ({ name, kind: "method", readonly: true, async: true, confirm: false })),
        doc: (member) => this.#lines.get(member ?? "") ?? this.declarations,
      }),
    };
  }
}
