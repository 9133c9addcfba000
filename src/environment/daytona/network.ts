// A network policy in Daytona's terms.
import { isIP } from "node:net";
import { LacunaError } from "../../values/errors.ts";
import { isLoopback, loopbackPorts } from "../allow-list.ts";
import type { DaytonaOptions } from "../environment.ts";
import { rulesOf } from "../rule.ts";

export function policyOf({ network = "off", hostPorts = [] }: DaytonaOptions): { policy: object; ports: number[] } {
  const listed = typeof network === "string" ? [] : network;
  const ports = [...new Set([...hostPorts, ...loopbackPorts(listed)])];
  if (network === "open" || network === "outbound") return { policy: {}, ports };
  const refuse = (problem: string): never => {
    throw new LacunaError("unsupported", `Daytona cannot apply this list of hosts: ${problem}.`);
  };
  const rules = rulesOf(listed).filter(({ host, port }) => !(isLoopback(host) && port));
  for (const { host, port = 443 } of rules) {
    if (host === "*" || isLoopback(host) || isIP(host) === 6) refuse(`it has no entry such as ${host}`);
    if (port !== 443 && port !== 80) refuse(`it allows whole hosts, so leave out the port of ${host}:${port}`);
  }
  const hosts = [...new Set(rules.map(({ host }) => host))];
  if (hosts.length === 0) return { policy: { networkBlockAll: true }, ports };
  const addresses = hosts.filter((host) => isIP(host)).map((address) => `${address}/32`);
  if (addresses.length === 0 && hosts.length <= 20) return { policy: { domainAllowList: hosts.join() }, ports };
  if (addresses.length === hosts.length && hosts.length <= 10)
    return { policy: { networkAllowList: addresses.join() }, ports };
  return refuse("it takes up to 20 names or up to 10 addresses, and not both");
}
