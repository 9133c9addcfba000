import { homedir } from "node:os";
import {
  CombinedAutocompleteProvider,
  Editor,
  isKeyRelease,
  matchesKey,
  ProcessTerminal,
  TUI,
} from "@mariozechner/pi-tui";
import type { ApprovalRequest } from "../../../agent/extend.ts";
import { resolveModel } from "../../../models/index.ts";
import { LacunaError, messageOf } from "../../../values/errors.ts";
import { onAbort } from "../../../values/signal.ts";
import { table } from "../../table.ts";
import { type CodeEvent, Conversation, commands, type Setup } from "../conversation.ts";
import { modelOf } from "../flags.ts";
import { summaryOf } from "../requests.ts";
import { questionOf } from "../words.ts";
import { marked, prose } from "./blocks.ts";
import { Status } from "./status.ts";
import { bold, cyan, dim, editorTheme, red, yellow } from "./style.ts";
import { Transcript } from "./transcript.ts";

const slashes = { ...commands, help: "show the commands and keys", exit: "leave; --resume comes back" };
const help = table([
  ...Object.entries(slashes).map(([name, text]) => [`/${name}`, text]),
  ["esc", "interrupt"],
  ["alt+enter", "start a new line"],
  ["ctrl+o", "show folded code and output, or fold them again"],
  ["ctrl+c", "clear the line, interrupt, or leave"],
]);

export async function runTerminal(setup: Setup, task: string | undefined, stop: AbortSignal): Promise<void> {
  // A wrong name or a missing key is an error before the screen is taken.
  const model = await resolveModel(modelOf(setup.flags));
  const app = new App(setup);
  await app.run(model.id, task, stop);
  if (app.hasSaved) console.error(dim(`To go on: lacuna code --resume ${setup.session}`));
  if (stop.aborted) process.exitCode = 130;
  else if (app.failure) process.exitCode = app.failure === "aborted" ? 130 : 1;
}

class Prompt extends Editor {
  override render(width: number): string[] {
    return super.render(width).map((line, index) => (index === 1 ? line.replace(/^ /, cyan("›")) : line));
  }
}

class App {
  hasSaved = false;
  /** How the last task ended, if not with a result. */
  failure: string | undefined;
  readonly #setup: Setup;
  readonly #tui = new TUI(new ProcessTerminal());
  readonly #transcript = new Transcript();
  readonly #status = new Status();
  readonly #editor = new Prompt(this.#tui, editorTheme, { paddingX: 2 });
  readonly #conversation: Conversation;
  readonly #asked: { request: ApprovalRequest; answer(allow: boolean): void }[] = [];
  #leave = (): void => {};

  constructor(setup: Setup) {
    this.#setup = setup;
    this.#conversation = new Conversation(setup, {
      isAttended: true,
      show: (event) => this.#show(event),
      approve: (request) => new Promise((answer) => this.#asked.push({ request, answer }) && this.#refresh()),
    });
  }

  async run(model: string, task: string | undefined, stop: AbortSignal): Promise<void> {
    const tui = this.#tui;
    const left = new Promise<void>((resolve) => {
      this.#leave = resolve;
    });
    await this.#greet(model);
    for (const part of [this.#transcript, this.#status, this.#editor, this.#status.footer]) tui.addChild(part);
    const names = Object.entries(slashes).map(([name, description]) => ({ name, description }));
    this.#editor.setAutocompleteProvider(new CombinedAutocompleteProvider(names, this.#setup.folder));
    this.#editor.onSubmit = (text) => this.#take(text);
    tui.setFocus(this.#editor);
    tui.addInputListener((data) => ({ consume: !isKeyRelease(data) && this.#press(data) }));
    // Node would print them across the screen.
    process.removeAllListeners("warning").on("warning", ({ message }) => this.#note("!", message, yellow));
    process.on("SIGHUP", this.#leave);
    onAbort(stop, this.#leave);
    const ticker = setInterval(() => this.#conversation.isWorking && tui.requestRender(), 120);
    tui.start();
    try {
      if (task?.trim()) this.#take(task, true);
      this.#refresh();
      await left;
      await this.#conversation.close();
    } finally {
      clearInterval(ticker);
      tui.removeChild(this.#editor);
      this.#status.since = undefined;
      this.#status.hint = "";
      tui.requestRender();
      await tui.terminal.drainInput(200);
      tui.stop();
    }
  }

  async #greet(model: string): Promise<void> {
    const { folder, flags } = this.#setup;
    const where = folder.startsWith(`${homedir()}/`) ? `~${folder.slice(homedir().length)}` : folder;
    const reach =
      flags.env === "local" ? "unconfined" : `${flags.env}, network ${flags.network ? "open" : "on request"}`;
    this.#transcript.add(marked(" ", `Lacuna in ${where}`, bold), marked(" ", `${model} · ${reach}`, dim));
    for (const event of await this.#conversation.log()) {
      this.#show(event);
      const summary = event.type === "call.end" && summaryOf(event);
      if (summary) this.#transcript.add(prose(summary));
    }
    if (await this.#conversation.unfinished())
      this.#note("!", "The last request is unfinished. /continue goes on with it.", yellow);
  }

  #show(event: CodeEvent): void {
    this.hasSaved = true;
    this.#transcript.apply(event);
    this.#status.apply(event);
    this.#tui.requestRender();
  }

  #note(mark: string, text: string, paint = dim): void {
    this.#transcript.add(marked(paint(mark), text, paint));
    this.#refresh();
  }

  #refresh(): void {
    this.#status.question = this.#asked[0]?.request;
    const steering = this.#asked.length > 0 ? "" : "type to steer · ";
    this.#status.hint = this.#conversation.isWorking ? `${steering}esc interrupts` : "/help";
    this.#tui.requestRender();
  }

  /** Whether the key was the app's, and not the editor's. */
  #press(data: string): boolean {
    const [editor, conversation] = [this.#editor, this.#conversation];
    const isEmpty = editor.getText() === "";
    if (matchesKey(data, "escape") && !editor.isShowingAutocomplete()) conversation.interrupt();
    else if (matchesKey(data, "ctrl+o")) this.#transcript.toggleFolding();
    else if (matchesKey(data, "ctrl+d") && isEmpty) this.#leave();
    else if (!matchesKey(data, "ctrl+c")) return false;
    else if (!isEmpty) editor.setText("");
    else if (conversation.isWorking) conversation.interrupt();
    else this.#leave();
    this.#refresh();
    return true;
  }

  #take(typed: string, isArgument = false): void {
    const text = typed.trim();
    if (!text) return;
    const slash = /^\/([a-z]+)$/.exec(text)?.[1];
    const asked = slash ? undefined : this.#asked.shift();
    if (asked) {
      const allow = /^y(es)?$/i.test(text);
      if (asked.request.method !== "cell") this.#note("?", `${questionOf(asked.request)} ${allow ? "Yes." : "No."}`);
      asked.answer(allow);
      this.#refresh();
      if (allow || /^no?$/i.test(text)) return;
    }
    if (!isArgument) this.#editor.addToHistory(text);
    const { isWorking } = this.#conversation;
    if (slash === "exit") this.#leave();
    else if (slash === "help") this.#note(" ", help);
    else if (slash && !Object.hasOwn(commands, slash))
      this.#note("!", `There is no ${text}. /help lists the commands.`, yellow);
    else if (slash && isWorking) this.#note("!", `${text} must wait for this request. Esc interrupts it.`, yellow);
    else {
      this.#transcript.echo(text);
      const sent = isWorking ? this.#conversation.steer(text) : this.#submit(text, slash !== undefined);
      sent.catch((error: unknown) => this.#note("✗", messageOf(error), red));
      this.#refresh();
    }
  }

  async #submit(text: string, isCommand: boolean): Promise<void> {
    this.#status.begin();
    try {
      this.#transcript.conclude(await this.#conversation.submit(text));
      this.failure = undefined;
    } catch (error) {
      const code = error instanceof LacunaError ? error.code : "error";
      if (!isCommand || code !== "invalid") this.failure = code;
      if (code !== "aborted") throw error;
      this.#note("■", "Interrupted. Say what to do instead, or /continue.", yellow);
    } finally {
      for (const { answer } of this.#asked.splice(0)) answer(false);
      this.#status.since = undefined;
      this.#refresh();
    }
  }
}
