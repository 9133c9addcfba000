/// <reference path="./sdk.d.ts" />
// A sandbox's life at Daytona, and the one call that runs a script in it.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { missingPeer } from "../../values/peer.ts";
import type { DaytonaOptions } from "../environment.ts";
import { type Defer, realPath } from "../host.ts";
import { type Account, reapAtExit } from "./reaper.ts";

/** Runs a script for `sh`, and gives its output. It may run twice, when an answer is lost. Rejects with `provider`. */
export type RunScript = (script: string) => Promise<string>;

/** Daytona deletes a sandbox that has had no sign of life for this long, should this whole machine go down. */
const idleMinutes = 15;
const startSeconds = 1800;
const scriptSeconds = 60;
const retrySeconds = [0.2, 1, 5, 15];

export function accountOf(): Account {
  const { DAYTONA_API_KEY: apiKey, DAYTONA_API_URL: apiUrl } = process.env;
  if (apiKey) return { apiKey, apiUrl: (apiUrl || "https://app.daytona.io/api").replace(/\/+$/, "") };
  throw new LacunaError("unsupported", "Daytona needs a key. Set DAYTONA_API_KEY.");
}

export function loadSdk(): Promise<typeof import("@daytona/sdk")> {
  return import("@daytona/sdk").catch(missingPeer("@daytona/sdk", "Daytona"));
}

/** Undefined if no answer came. */
const statusOf = (error: unknown): number | undefined => (error as { statusCode?: number }).statusCode;

function isPassing(error: unknown): boolean {
  const status = statusOf(error) ?? 500;
  return status >= 500 || status === 408 || status === 429;
}

const isAbsent = (error: unknown): boolean => [401, 403, 404].includes(statusOf(error) ?? 0);

function failure(action: string, cause: unknown): LacunaError {
  const message = `Daytona could not ${action}: ${messageOf(cause)}`;
  return new LacunaError("provider", message, { cause, retryable: isPassing(cause) });
}

/** A strict context keeps a downloaded task's COPY from sending files from outside its folder. */
async function imageOf(dockerfile: string): Promise<object> {
  const [{ Image }, file] = [await loadSdk(), realPath(dockerfile, "Dockerfile")];
  try {
    return Image.fromDockerfile(file, { strictContext: true });
  } catch (cause) {
    throw new LacunaError("invalid", `${dockerfile} cannot be sent to Daytona: ${messageOf(cause)}`, { cause });
  }
}

/** `network` is in the SDK's terms. */
export async function createSandbox(
  { image, dockerfile, snapshot, caps }: DaytonaOptions,
  network: object,
  defer: Defer,
): Promise<RunScript> {
  const account = accountOf();
  const { Daytona } = await loadSdk();
  // Without polling, the SDK keeps a socket open, and this process with it.
  const client = new Daytona({ ...account, useDeprecatedPolling: true, requestTimeoutMs: scriptSeconds * 1000 });
  const source = snapshot ? { snapshot } : { image: dockerfile ? await imageOf(dockerfile) : image };
  const resources = caps?.memoryMb ? { memory: Math.ceil(caps.memoryMb / 1024) } : undefined;
  const life = { ephemeral: true, autoStopInterval: idleMinutes, labels: { "created-by": "lacuna" } };

  // By its name, a sandbox can be deleted even if the answer to its creation never comes.
  const name = `lacuna-${randomUUID()}`;
  const forget = await reapAtExit(account, name);
  const sandbox = await client
    .create({ name, resources, ...source, ...network, ...life }, { timeout: startSeconds })
    .catch((error) => {
      // One that failed to build is still there. After a refusal, one that is not found never was.
      const remove = async (): Promise<void> => (await client.get(name)).delete();
      defer(() => remove().then(forget, (again) => !isPassing(error) && isAbsent(again) && forget()));
      throw failure("start a sandbox", error);
    });
  defer(() => sandbox.delete().then(forget));
  const pulse = setInterval(() => sandbox.refreshActivity().catch(() => {}), 60_000).unref();
  let isOpen = true;
  defer(() => {
    isOpen = false;
    clearInterval(pulse);
  });

  return async (script) => {
    // Daytona picks the shell, which may be zsh, and may print a warning as it starts.
    const end = `END_${randomUUID().slice(0, 8)}`;
    const command = `/bin/sh <<'${end}'\n{\necho ${end}.\n${script}\n} </dev/null\n${end}\n`;
    for (let tries = 0; ; tries++) {
      try {
        const { result } = await sandbox.process.executeCommand(command, undefined, undefined, scriptSeconds);
        return result.split(`${end}.\n`).at(-1) as string;
      } catch (error) {
        const seconds = retrySeconds[tries];
        if (!isOpen || !seconds || !isPassing(error)) throw failure("run a command", error);
        await sleep(seconds * 1000);
      }
    }
  };
}
