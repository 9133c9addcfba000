import type { Checker } from "../../cells/check/index.ts";
import type { Executor, Scope } from "../../cells/executor.ts";
import { assertMakeable } from "../../contract/makeable.ts";
import { classesOn } from "../../contract/shape.ts";
import type { ClassContract } from "../../contract/types.ts";
import type { Typing } from "../../contract/typing/typing.ts";
import { isMedia, type Media } from "../../values/media.ts";
import { preview } from "../../values/preview.ts";
import { untilAborted } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { isObject } from "../../values/walk.ts";
import { currentFrame } from "../control/frame.ts";
import type { Fields } from "../session/fields.ts";
import type { Call } from "./call.ts";

const sayChars = 20_000;
const mostShown = 20;

export interface OpenScope {
  executor: Executor;
  checker: Checker | undefined;
  /** Gives what `show` has been passed since this was last asked. */
  takeShown(): Media[];
}

/** Sets up what a call's cells run in and are checked against. */
export async function openScope(call: Call, beforeFinish: Scope["beforeFinish"]): Promise<OpenScope> {
  const { plan, task, log } = call;
  const { fields } = call.place;
  const { typing } = call;
  const { membersOf } = typing;
  const { imports = [], check = true, sandbox, model, settings } = plan.options;
  const { cellSeconds, outputChars } = call.limiter.limits;
  const declared = await untilAborted(fields.declareMembers(), call.signal);
  for (const [object] of fields.declaredAtRunTime()) typing.trust(object);
  if (plan.shapes && imports.length + Object.keys(declared).length === 0)
    assertMakeable(plan.shapes, task.contract, task.values);
  const classes = (plan.shapes ? classesOn(plan.shapes.agent) : []).map(({ name, field, type }) => {
    const value: unknown = Reflect.get(fields.agent, field);
    typing.declare(value, type);
    return [name, value];
  });
  const shown: Media[] = [];
  const scope: Scope = {
    self: fields.agent,
    variables: task.values,
    imports,
    classes: Object.fromEntries(classes),
    membersOf,
    typing,
    cellSeconds,
    outputChars,
    say: (text) => {
      log.emit({ type: "say", text: clip(typeof text === "string" ? text : preview(text, { membersOf }), sayChars) });
    },
    doc: (subject) => docOf(subject, fields, task.contract.agent, typing),
    show: (media) => {
      if (!isMedia(media)) throw new TypeError("show takes an Image, a File or a Blob. Log other values.");
      if (shown.length >= mostShown) throw new RangeError(`A cell can show ${mostShown} images or files at most.`);
      shown.push(media);
    },
    ask: (prompt, values, schema) => plan.ask(prompt, values, { model, settings, schema }),
    beforeFinish,
    isInJob: () => currentFrame().inJob === true,
  };
  const checking = check ? await import("../../cells/check/index.ts") : undefined;
  const executor =
    sandbox === false
      ? (await import("../../cells/inline.ts")).openInline(scope)
      : await (await import("./sandbox.ts")).openConfined(call, scope, sandbox ? "process" : "quickjs");
  const checker = plan.shapes && checking?.openChecker({ shapes: plan.shapes, imports, fields: declared });
  return { executor, checker, takeShown: () => shown.splice(0) };
}

function docOf(subject: unknown, fields: Fields, contract: ClassContract, typing: Typing): string {
  for (const [object, declared] of fields.declaredAtRunTime()) {
    if (object === subject) return declared.doc();
    const member = declared.members.find(({ name }) => name === subject || Reflect.get(object, name) === subject);
    if (member) return declared.doc(member.name);
  }
  const lent = isObject(subject) ? typing.lentOf(subject) : undefined;
  const found = lent?.type.doc(subject as object) ?? contract.doc(subject, fields.agent);
  if (found !== undefined) return found;
  return typeof subject === "string"
    ? `There is no type named ${JSON.stringify(clip(subject, 100))}.`
    : `It has no declaration. Its value: ${preview(subject, { membersOf: typing.membersOf })}`;
}
