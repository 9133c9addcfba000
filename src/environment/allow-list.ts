import { randomUUID } from "node:crypto";
import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { LacunaError } from "../values/errors.ts";
import type { ApproveHost } from "./environment.ts";
import { rulesOf } from "./rule.ts";

/** The addresses that a connection may go to. Rejects with the reason if there are none. */
export type Gate = (host: string, port: number) => Promise<string[]>;

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** The ports that a list of hosts names on the loopback. */
export function loopbackPorts(hosts: readonly string[]): number[] {
  return rulesOf(hosts).flatMap(({ host, port }) => (isLoopback(host) && port ? [port] : []));
}

const privateRanges =
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 " +
  "198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b::/32 2001::/32 2002::/16 fc00::/7 fe80::/9 ff00::/8";

const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** Ranges that are not the public internet or can embed such an address, and this machine's own addresses. */
function privateAddresses(): BlockList {
  const list = new BlockList();
  for (const range of privateRanges.split(" ")) {
    const [address = "", bits] = range.split("/");
    list.addSubnet(address, Number(bits), family(address));
  }
  for (const own of Object.values(networkInterfaces()).flat())
    if (own) list.addAddress(own.address, family(own.address));
  return list;
}

async function resolveName(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

export function createGate(hosts: readonly string[], approve?: ApproveHost, resolve = resolveName): Gate {
  const rules = rulesOf(hosts);
  const reserved = privateAddresses();
  const decisions = new Map<string, Promise<boolean>>();

  const ask = (host: string, port: number): Promise<boolean> | boolean => {
    const key = `${host} ${port}`;
    if (approve && !decisions.has(key) && decisions.size < 1000) {
      const answer = Promise.resolve({ id: randomUUID(), method: "network.connect", args: [host, port] }).then(approve);
      decisions.set(
        key,
        answer.then(
          (value) => value === true,
          () => false,
        ),
      );
    }
    return decisions.get(key) ?? false;
  };

  return async (host, port) => {
    const listed = rules.filter((rule) => (rule.port ?? port) === port).map((rule) => rule.host);
    const named = listed.includes(host);
    const matched = named || listed.some((rule) => rule.startsWith("*") && host.endsWith(rule.slice(1)));
    // Decided before the lookup, since a lookup alone can carry data out.
    if (!matched && !(await ask(host, port))) {
      throw new LacunaError("invalid", `${host}:${port} is not on this environment's list of allowed hosts.`);
    }
    const onPurpose = named || !matched;
    const addresses = (isIP(host) ? [host] : await resolve(host)).filter(
      (address) =>
        !reserved.check(address, family(address)) ||
        listed.includes(address) ||
        (onPurpose && (address === host || (host === "localhost" && isLoopback(address)))),
    );
    if (addresses.length > 0) return addresses;
    throw new LacunaError("invalid", `${host} leads to a private address, which must itself be on the allowed list.`);
  };
}

/** Lets everything through but this machine's loopback, of which only `hosts` can be reached. */
export function createOutboundGate(hosts: readonly string[], resolve = resolveName): Gate {
  const listed = createGate(hosts, undefined, resolve);
  // A connection to the unspecified address arrives on the loopback too.
  const loopback = new BlockList();
  for (const address of ["0.0.0.0", "127.0.0.0"]) loopback.addSubnet(address, 8);
  loopback.addSubnet("::", 127, "ipv6");
  return async (host, port) => {
    const addresses = isIP(host) ? [host] : await resolve(host);
    const outside = addresses.filter((address) => !loopback.check(address, family(address)));
    return outside.length > 0 ? outside : listed(host, port);
  };
}
