// Needs llama-server on the PATH. The server reads every request and counts what it reused; a script writes the
// replies, since a small model would not change state and start jobs on cue.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type Middleware, type Usage } from "lacuna";
import { smollmGguf } from "../scripts/convert/index.ts";
import type { Figure } from "./figure.ts";

class Tally extends Agent {
  total = 0;

  /** Add up what the jobs give. */
  run(): Promise<number> {
    return this.act();
  }
}

const turns = 20;

function cell(turn: number): string {
  if (turn === turns) return "finish(this.total)";
  return `this.total += ${turn}; ${turn % 3 === 1 ? `await this.jobs.start("job ${turn}", async () => ${turn})` : ""}`;
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export default async function (): Promise<Figure[]> {
  if (spawnSync("llama-server", ["--version"]).error) {
    console.error("Skipped: llama-server is not on the PATH. conda-forge has it, as llama.cpp.");
    return [];
  }
  const port = await freePort();
  const weights = process.env.LACUNA_TEST_MODEL || (await smollmGguf("HuggingFaceTB/SmolLM2-135M-Instruct"));
  const flags = [
    "-m",
    weights,
    "--jinja",
    "-np",
    "1",
    "-t",
    "1",
    "-c",
    "4096",
    "--host",
    "127.0.0.1",
    "--port",
    String(port),
  ];
  const server = spawn("llama-server", flags, { stdio: "ignore" });
  try {
    const isUp = (): Promise<boolean> =>
      fetch(`http://127.0.0.1:${port}/health`).then(
        ({ ok }) => ok,
        () => false,
      );
    while (!(await isUp())) {
      if (server.exitCode !== null) throw new Error("llama-server did not start.");
      await sleep(200);
    }
    process.env.LACUNA_BASE_URL = `http://127.0.0.1:${port}/v1`;
    const used: Usage[] = [];
    const middleware: Middleware = {
      async request(_, next) {
        const { usage } = await next();
        const input = JSON.stringify({ code: cell(used.push(usage)) });
        return { usage, finish: "stop", parts: [{ type: "call", id: `call_${used.length}`, name: "run", input }] };
      },
    };
    await new Tally({ model: "compatible/local", settings: { maxOutputTokens: 1 }, middleware }).run();
    const shares = used
      .slice(1)
      .map(({ cachedTokens }, index) => (100 * cachedTokens) / (used[index] as Usage).inputTokens);
    return [
      { name: "turns", value: used.length, unit: "", atLeast: turns },
      { name: "tokens in the first request", value: used[0]?.inputTokens ?? 0, unit: "" },
      { name: "tokens in the last request", value: used.at(-1)?.inputTokens ?? 0, unit: "" },
      { name: "least share of the previous request reused", value: Math.min(...shares), unit: "%", atLeast: 95 },
    ];
  } finally {
    server.kill();
  }
}
