const secretName = /(key|token|secret|password|passwd|credentials?|authorization)$/i;
const mark = "[redacted]";

/** A short value, a plain word or a path would match harmless text, and changing that could change a score. */
const looksSecret = (value: string): boolean => value.length >= 8 && !/^([a-z]{1,15}|\d+|\/.*)$/.test(value);

/** Whether a setting is named like a secret, or is an address with a password in it. */
export function isSecret(name: string, value: string): boolean {
  return (
    (secretName.test(name) && looksSecret(value)) ||
    /^(password|pass|auth)$/i.test(name) ||
    /^[\w+]+:\/\/[^\s/:@]*:[^\s/@]+@/.test(value)
  );
}

const keyHolders = new Set<string>();

/** Notes that a variable holds a key, whatever its name is like. */
export function keepSecret(variable: string): void {
  keyHolders.add(variable);
}

/** Blanks out, in JSON text, the values of the variables that are named like secrets or known to hold one. */
export function redactor(extra: Readonly<Record<string, string>> = {}): (json: string) => string {
  const secrets = [...Object.entries(process.env), ...Object.entries(extra)]
    .filter(([name, value = ""]) => (secretName.test(name) || keyHolders.has(name)) && looksSecret(value))
    .map(([, value]) => JSON.stringify(value).slice(1, -1))
    .sort((a, b) => b.length - a.length);
  return (json) => secrets.reduce((text, secret) => text.replaceAll(secret, mark), json);
}

/** Configuration as JSON, without members that are named like secrets and without passwords in addresses. */
export function withoutSecrets<T>(configuration: T): T {
  const json = JSON.stringify(configuration, (name, value: unknown) => {
    if (typeof value !== "string") return value;
    if (secretName.test(name) && value) return mark;
    return value
      .replace(/(?<=:\/\/[^\s/:@]*:)[^\s/@]+(?=@)/g, mark)
      .replace(/(?<=(?:key|token|secret|password)=|--[\w-]*(?:key|token) |Bearer )[^\s"'&]+/gi, mark);
  });
  return JSON.parse(redactor()(json));
}
