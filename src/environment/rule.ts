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

/** Reads an entry of a list of hosts, which may start with `*`. Undefined if it is none. */
export function readRule(text: string): Rule | undefined {
  const wild = /^\*(\.|:|$)/.test(text);
  const rule = parseHost(wild ? `x${text.slice(1)}` : text);
  return rule && wild ? { ...rule, host: `*${rule.host.slice(1)}` } : rule;
}

/** For a list that has passed the `hosts` schema. */
export const rulesOf = (hosts: readonly string[]): Rule[] => hosts.flatMap((host) => readRule(host) ?? []);
