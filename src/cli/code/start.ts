import { existsSync } from "node:fs";
import { realFolder } from "../../environment/host.ts";
import type { LogEvent } from "../../log/events.ts";
import { openStore } from "../../log/stores/index.ts";
import { messageOf } from "../../values/errors.ts";
import { Image } from "../../values/media.ts";
import { readInput } from "../input.ts";
import { interruption, UsageError } from "../usage.ts";
import { commandIn } from "./commands.ts";
import { newSession } from "./conversation.ts";
import { checkCoderFlags, type GivenFlags, modelOf } from "./flags.ts";
import { storeOf } from "./place.ts";
import { remember, settled } from "./settings.ts";

export interface CodeFlags extends GivenFlags {
  image?: string[];
  save?: boolean;
  cwd?: string;
  json?: boolean;
  resume?: string | true;
  session?: string;
}

export async function start(given: string | undefined, flags: CodeFlags): Promise<void> {
  checkCoderFlags(flags);
  const folder = realFolder(flags.cwd ?? ".", "--cwd folder");
  let { resume } = flags;
  let task = given && namesFile(given) ? await readInput(given.slice(1)) : given;
  // As in `lacuna code --resume "Now add a test"`.
  if (task === undefined && typeof resume === "string" && /\s|^\//.test(resume)) [task, resume] = [resume, true];
  const command = commandIn(task ?? "")?.name ?? "";
  if (/^(undo|redo|continue|diff|compact)$/.test(command)) resume ??= true;
  const session = resume
    ? await saved(storeOf(folder, flags), resume === true ? flags.session : resume)
    : (flags.session ?? newSession());
  const earlier = resume ? await lastModel(storeOf(folder, flags), session) : undefined;
  const model = flags.model || process.env.LACUNA_MODEL || earlier;
  const setup = { folder, session, ...settled(folder, { ...flags, model }) };
  if (!/^(model|settings|login|logout)$/.test(command)) modelOf(setup.flags);
  const images = await Promise.all((flags.image ?? []).map(imageAt));
  if (images.length > 0 && !task) throw new UsageError("--image goes with a task. Give one.");
  if (flags.mcp && !existsSync(flags.mcp)) throw new UsageError(`--mcp names ${flags.mcp}, which does not exist.`);
  if (flags.save) await remember(folder, flags);

  if (!flags.json && /^(|plan|continue)$/.test(command) && process.stdin.isTTY && process.stdout.isTTY) {
    return (await import("./terminal/app.ts")).runTerminal(setup, task, images, interruption());
  }
  for (const warning of setup.warnings) console.error(warning);
  task ??= resume ? "/continue" : flags.json || process.stdin.isTTY ? "" : await readInput("-");
  if (!task.trim()) throw new UsageError('Give a task, as in: lacuna code "Fix the failing test"');
  const { runJson, runPlain } = await import("./headless.ts");
  return (flags.json ? runJson : runPlain)(setup, task, images, interruption());
}

function imageAt(path: string): Promise<Image> {
  return Image.fromFile(path).catch((error: unknown) => {
    throw new UsageError(`--image: ${messageOf(error)}`);
  });
}

/** A task may itself begin with `@`, as in "@types/node is out of date". */
function namesFile(task: string): boolean {
  return task.startsWith("@") && (!/\s/.test(task) || existsSync(task.slice(1)));
}

async function lastModel(store: string, session: string): Promise<string | undefined> {
  const events = (await (await openStore(store)).read(session)) as LogEvent[];
  return events.findLast((event) => event.type === "prefix")?.model;
}

/** The named session, or else the latest. */
async function saved(store: string, name: string | undefined): Promise<string> {
  const sessions = (await (await openStore(store)).list()).map(({ session }) => session);
  const found = name ?? sessions.find((session) => session.startsWith("code-")) ?? sessions[0];
  if (found !== undefined && sessions.includes(found)) return found;
  const others =
    sessions.length > 0
      ? `The latest are: ${sessions.slice(0, 5).join(", ")}.`
      : "Give the same --cwd and --store as before.";
  throw new UsageError(`There is no saved conversation${name ? ` "${name}"` : ""} here. ${others}`);
}
