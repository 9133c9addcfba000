// lacuna run examples/release.ts Release.ship '["api", "web"]' --store release.db --session v2
// Kill it at any moment and run it again: the call goes on where it was.
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type AgentOptions, approvalId } from "lacuna";

/** You release a company's services. */
export class Release extends Agent {
  static override options: AgentOptions = { approve: ({ args }) => args[0] !== "billing" };

  /** The services that are live. */
  deployed: string[] = [];

  /** Runs a service's tests. Slow. */
  async test(service: string, signal?: AbortSignal): Promise<{ passed: boolean }> {
    await sleep(5000, undefined, { signal });
    return { passed: service !== "search" };
  }

  /**
   * Puts a service live.
   * @confirm
   */
  async deploy(service: string): Promise<string> {
    this.deployed.push(service);
    return `Deployment ${approvalId()}`;
  }

  /** Test the services side by side, deploy those that pass, and report on each. */
  ship(services: string[]): Promise<Record<string, "deployed" | "failed" | "not approved">> {
    return this.act({ services });
  }
}
