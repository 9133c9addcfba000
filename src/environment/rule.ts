import { LacunaError } from "../values/errors.ts";

interface Rule {
  /** Lower case, without brackets. A leading `*.` stands for any subdomain, and `*` for any host. */
  host: string;
  port: number | undefined;
}

/** Reads `host` or `host:port`, giving each name and address its one spelling. */
export function parseHost(text: string): Rule | undefined {
  const [, name, port] = /^([\p{L}\p{N}_.-]{1,253}|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu.exec(text) ?? [];
  if (!name || !URL.canParse(`http://${name}`) || Number(port) === 0 || Number(port) > 65535) return undefined;
  const host = new URL(`http://${name}`).hostname.replace(/^\[|\]$|\.$/g, "");
  return host ? { host, port: port ? Number(port) : undefined } : undefined;
}

export function readRule(text: string): Rule | undefined {
  const wild = /^\*(\.|:|$)/.test(text);
  const rule = typeof text === "string" ? parseHost(wild ? `x${text.slice(1)}` : text) : undefined;
  return rule && wild ? { ...rule, host: `*${rule.host.slice(1)}` } : rule;
}

export function parseRule(text: string): Rule {
  const rule = readRule(text);
  if (rule) return rule;
  const examples = "example.com, *.example.com or 127.0.0.1:8080";
  throw new LacunaError("invalid", `"${text}" is not a host. Write it without a scheme or path, like ${examples}.`);
}
