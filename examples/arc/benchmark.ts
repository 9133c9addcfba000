import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LacunaError } from "lacuna";
import { defineBenchmark } from "lacuna/eval";
import { Link } from "./game/link.ts";
import { Client } from "./game/rest.ts";
import type { Source } from "./game/source.ts";
import { games } from "./games/index.ts";
import { shortest } from "./games/rules.ts";
import { describe, rhae, type Tally, tally } from "./rhae.ts";
import { latest } from "./step.ts";

type Result = (Tally & { baseline: number[] }) | null;

/** One attempt's game. It starts at first use, and leaves nothing behind when the attempt ends. */
function sitting(source: Source, signal: AbortSignal): { link(): Promise<Link>; end(): Promise<Result> } {
  let folder: string | undefined;
  let opening: Promise<Link> | undefined;
  let ending: Promise<Result> | undefined;
  const open = async (): Promise<Link> => {
    signal.throwIfAborted();
    folder = await mkdtemp(join(tmpdir(), "lacuna-arc-"));
    return Link.open(folder, source);
  };
  const close = async (): Promise<Result> => {
    try {
      await using link = await opening;
      return link ? { ...(await link.conclude()), ...tally(link.steps) } : null;
    } finally {
      if (folder) await rm(folder, { recursive: true, force: true });
    }
  };
  const end = (): Promise<Result> => {
    ending ??= close();
    return ending;
  };
  // A failed attempt is not collected.
  signal.addEventListener("abort", () => void end().catch(() => {}), { once: true });
  return {
    link() {
      opening ??= open();
      return opening;
    },
    end,
  };
}

export default defineBenchmark({
  about: { summary: "Grid games with hidden rules, scored by RHAE" },
  needs: ["tools", "environment", "confinement"],
  scoresUnfinished: true,
  options: { url: { default: "", doc: "An ARC-AGI-3 server whose games to play, in place of the three here." } },
  notes: ["Without a url these are not ARC-AGI-3's games, and the baseline is the optimum, not a human's count."],
  async load(_, { options: { url } }) {
    return (url ? (await new Client(url).games()).sort() : [...games.keys()]).map((id) => ({ id }));
  },

  prepare({ id }, { options, signal }) {
    const { link, end } = sitting({ game: id, url: options.url || undefined }, signal);
    return {
      prompt: "Work out the rules of this grid game, and finish all its levels in as few actions as you can.",
      environment: { workdir: "/workspace", network: "off" },
      limits: { turns: 200, seconds: 3600, usd: 5 },
      tools: [
        {
          name: "look",
          description: "The game as it stands. This is free.",
          parameters: { type: "object", properties: {} },
          run: async () => latest((await link()).steps),
        },
        {
          name: "move",
          description: 'Plays "RESET", an available action such as "ACTION1", or a click at x and y: "ACTION6 3 5".',
          parameters: { type: "object", properties: { action: { type: "string" } }, required: ["action"] },
          run: async ({ action }) => (await link()).move(action as string),
        },
      ],
      collect: end,
    };
  },

  score(_, { state }) {
    const result = state as Result;
    if (!result) return { score: 0, metrics: { levels: 0, actions: 0 }, explanation: "The game was not opened." };
    const metrics = { levels: result.finished, actions: result.actions.reduce((sum, count) => sum + count, 0) };
    return { score: rhae(result, result.baseline), metrics, explanation: describe(result, result.baseline) };
  },

  async oracle({ id }, { call, options }) {
    const rules = games.get(id);
    if (!rules || options.url) throw new LacunaError("unsupported", "A server's games have no known solution.");
    for (const action of rules.levels.flatMap(({ map }) => shortest(rules, map) ?? [])) await call("move", { action });
  },
});
