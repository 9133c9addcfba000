// What a model is told of the place where its commands run.
import type { ConfinedOptions, SandboxOptions } from "./environment.ts";

function aboutNetwork({ network = "off", approve }: ConfinedOptions): string {
  if (typeof network === "string") return network === "off" ? "There is no network." : "The network is open.";
  const listed = network.length > 0 ? `These hosts can be reached: ${network.join(", ")}. ` : "";
  if (approve) return `${listed}To reach a host, just run the command: the user is asked.`;
  return `${listed}There is no ${listed && "other "}network.`;
}

/** `moved` has the address of each port that the host did not have free. */
export function describeConfinement(options: SandboxOptions, moved: ReadonlyMap<number, string> = new Map()): string {
  const sentences = [
    "Commands are confined. Only the workspace keeps writes, and the user's other files, variables and keys are hidden.",
    options.developer &&
      "The rest of its repository can be read. Git has the user's identity and can commit, unsigned; its hooks and config are read-only. Package managers have the user's caches and settings, but no logins.",
    aboutNetwork(options),
    (options.developer || options.publish) &&
      "While a server that you start runs, the user can open it on the same port of localhost.",
    ...[...moved].map(([port, url]) => `Port ${port} was taken there, so the user must open ${url}.`),
  ];
  return sentences.filter(Boolean).join(" ");
}
