import type { Json } from "../../values/message.ts";
import type { Fields } from "./fields.ts";

/** Names that no field can have, for what is saved beside the data fields. */
const contextName = "(context)";
const attachmentName = (field: string): string => `(${field})`;

export const isExtra = (name: string): boolean => name.startsWith("(");

/** An agent's fixed context blocks, and what its attached objects save of themselves. */
export function extrasOf(fields: Fields): Map<string, Json> {
  const attached = fields.all().flatMap(([field, value]): [string, Json][] => {
    const json = fields.attachments.of(field, value)?.save?.();
    return json === undefined ? [] : [[attachmentName(field), JSON.parse(JSON.stringify(json))]];
  });
  return new Map([[contextName, fields.context.fixed()], ...attached]);
}

/** What a session holds of an extra that was never saved. */
export const noExtra = (name: string): Json | undefined => (name === contextName ? {} : undefined);

/** `earlier` is the copy that was last in step with the store. */
export function restoreExtra(fields: Fields, name: string, json: Json, earlier: Json | undefined): void {
  if (name === contextName) {
    fields.context.restore(json as Record<string, string>, (earlier ?? {}) as Record<string, string>);
    return;
  }
  const found = fields.all().find(([field]) => attachmentName(field) === name);
  if (found) fields.attachments.of(...found)?.restore?.(structuredClone(json));
}
