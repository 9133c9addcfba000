// Many clients declare their keys public: `openai.apiKey`, `pool.options.password`. These rules hide them anyway.
import { types } from "node:util";
import { isObject, isPlain, nameOfClass, own } from "../../values/walk.ts";

const secretWord =
  /(passw(or)?d|passphrase|^pass|secret|token|credentials?|authorization|^auth|connectionString|(api|secret|access|private|admin|account|signing|master|service|auth|license)[_-]?key(Id)?)$/i;
const cursor = /(next|prev|page|continuation|resume|sync)\w*token$/i;
const secretGetter = /^(get)?(auth|credentials?|password|secret|(access|auth)?token|apiKey)$/i;
const settingsWord = /(options|opts|config|configuration|settings|defaults|headers|parameters|^connection|^ssl|^tls)$/i;
const addressWithPassword = /^[\w+]+:\/\/[^\s/:@]*:[^\s/@]+@/;

export function isSecretName(name: string): boolean {
  return secretWord.test(name) && !cursor.test(name);
}

export function isSettingsName(name: string): boolean {
  return settingsWord.test(name);
}

/** Whether a member of a package's object is a credential, gives one out, or holds settings that include one. */
export function revealsSecret(object: object, name: string): boolean {
  if (name === "toString" || name === "toJSON") return holdsSecret(object);
  if (!isSecretName(name) && !isSettingsName(name)) return !types.isProxy(object) && hasPassword(own(object, name));
  const value = read(object, name);
  if (typeof value === "function") return secretGetter.test(name);
  return isSecret(name, value) || (isObject(value) && (isPlain(value) || /headers$/i.test(name)) && holdsSecret(value));
}

/** Whether settings include a credential, at any of their first levels. */
function holdsSecret(settings: object, depth = 0): boolean {
  if (depth > 3 || types.isProxy(settings) || ArrayBuffer.isView(settings)) return false;
  if (nameOfClass(Object.getPrototypeOf(settings)) === "Headers" && settings instanceof Headers)
    return [...settings.keys()].some(isSecretName);
  return Object.getOwnPropertyNames(settings).some((name) => {
    const value = own(settings, name);
    if (typeof value === "function") return secretGetter.test(name);
    const isKeyFile = name === "key" && /PRIVATE KEY/.test(isText(value) ? String(value) : "");
    if (isSecret(name, value) || isKeyFile) return true;
    return isObject(value) && (isPlain(value) || isSettingsName(name)) && holdsSecret(value, depth + 1);
  });
}

function isSecret(name: string, value: unknown): boolean {
  return (isSecretName(name) && isText(value)) || hasPassword(value);
}

function isText(value: unknown): boolean {
  return (typeof value === "string" && value !== "") || ArrayBuffer.isView(value);
}

function hasPassword(value: unknown): boolean {
  return typeof value === "string" && addressWithPassword.test(value);
}

function read(object: object, name: string): unknown {
  try {
    return Reflect.get(object, name);
  } catch {
    // The cell gets the getter's error when it reads the member.
    return undefined;
  }
}
