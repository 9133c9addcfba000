import type { Checker } from "../cells/check/index.ts";
import type { Executor, Scope } from "../cells/executor.ts";
import { isMedia, type Media } from "../values/media.ts";
import { preview } from "../values/preview.ts";
import { untilAborted } from "../values/signal.ts";
import { clip } from "../values/text.ts";
import type { Call } from "./call.ts";
import type { Core } from "./core.ts";
import { ask } from "./start.ts";

const sayChars = 20_000;
const mostShown = 20;

/** Sets up what a call's cells run in and are checked against. `show` adds to `shown`. */
export async function openScope(
  call: Call,
  { shown, beforeFinish }: { shown: Media[]; beforeFinish(): void },
): Promise<{ executor: Executor; checker: Checker | undefined }> {
  const { core, plan } = call;
  const { imports = [], check = true, model, settings } = plan.options;
  const fields = await untilAborted(declareFields(core), call.signal);
  const scope: Scope = {
    self: core.agent,
    variables: plan.task.values,
    imports,
    membersOf: core.membersOf,
    cellSeconds: call.limits.cellSeconds,
    outputChars: call.limits.outputChars,
    say: (text) => {
      const said = typeof text === "string" ? text : preview(text, { membersOf: core.membersOf });
      call.emit({ type: "say", text: clip(said, sayChars) });
    },
    doc: (subject) => describe(call, subject),
    show: (media) => {
      if (!isMedia(media)) throw new TypeError("show takes an Image, a File or a Blob. Log other values.");
      if (shown.length >= mostShown) throw new RangeError(`A cell can show ${mostShown} images or files at most.`);
      shown.push(media);
    },
    ask: (prompt, values, schema) => ask(core, prompt, values, { model, settings, schema }),
    beforeFinish,
  };
  const checking = check ? await import("../cells/check/index.ts") : undefined;
  const executor = plan.options.sandbox
    ? await (await import("./sandbox.ts")).openConfined(call, scope)
    : (await import("../cells/inline.ts")).openInline(scope);
  return { executor, checker: plan.shapes && checking?.openChecker({ shapes: plan.shapes, imports, fields }) };
}

/** Asks the objects on visible fields for their run-time members, and gives each one's type. */
async function declareFields(core: Core): Promise<Record<string, string>> {
  const types = await Promise.all(
    core.visibleFields().map(async ([field, value]): Promise<[string, string][]> => {
      const declared = await core.attachment(field, value)?.declare?.();
      if (!declared) return [];
      core.runtimeMembers.set(value as object, declared);
      return [[field, declared.type]];
    }),
  );
  return Object.fromEntries(types.flat());
}

function describe({ core, plan }: Call, subject: unknown): string {
  for (const [, value] of core.visibleFields()) {
    const declared = core.runtimeMembers.get(value as object);
    if (!declared) continue;
    if (value === subject) return declared.doc();
    const member = declared.members.find(
      ({ name }) => name === subject || Reflect.get(value as object, name) === subject,
    );
    if (member) return declared.doc(member.name);
  }
  const found = plan.task.contract.agent.doc(subject);
  if (found !== undefined) return found;
  return typeof subject === "string"
    ? `There is no type named ${JSON.stringify(clip(subject, 100))}.`
    : `It has no declaration. Its value: ${preview(subject, { membersOf: core.membersOf })}`;
}
