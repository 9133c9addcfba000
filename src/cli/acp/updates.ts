import { resolve } from "node:path";
import type { PlanEntry, SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import { head } from "../../values/text.ts";
import { codeIn } from "../code/cell-code.ts";
import type { CodeEvent } from "../code/conversation.ts";
import { summaryOf, typedFor } from "../code/requests.ts";
import { SideCalls } from "../code/side-calls.ts";
import { addressText, checkText } from "../code/words.ts";

type Chunk = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

const statuses = { waiting: "pending", failed: "pending", running: "in_progress", done: "completed" } as const;
const todoStatuses: Record<string, PlanEntry["status"]> = { ">": "in_progress", x: "completed" };

export const chunk = (sessionUpdate: Chunk, text: string): SessionUpdate => ({
  sessionUpdate,
  content: { type: "text", text },
});

/** Editors read Markdown, so the fence is longer than any in the text. */
export function fence(text: string, language = ""): string {
  const marks = "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${marks}${language}\n${text}\n${marks}`;
}

export function fenced(text: string, language = ""): ToolCallContent {
  return { type: "content", content: { type: "text", text: fence(text, language) } };
}

const titleOf = (text: string): string => head(text.trim().split("\n")[0] ?? "", 100) || "Run a cell";

function started(toolCallId: string, title: string): Extract<SessionUpdate, { sessionUpdate: "tool_call" }> {
  return { sessionUpdate: "tool_call", toolCallId, title, kind: "execute", status: "in_progress" };
}

function ended(toolCallId: string, ok: boolean, content?: ToolCallContent[]): SessionUpdate {
  return {
    sessionUpdate: "tool_call_update",
    toolCallId,
    status: ok ? "completed" : "failed",
    ...(content && { content }),
  };
}

/** Turns one conversation's events into an editor's updates. */
export class Updates {
  readonly #folder: string;
  /** By call and the provider's id, which it may use again in a later reply. */
  readonly #cells = new Map<string, { id: string; code: string; hasStarted?: true }>();
  readonly #side = new SideCalls();
  readonly #jobs = new Map<number, string>();
  readonly #messages = new Set<string>();
  #check: string | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The tool call of the cell that is next to run. */
  get nextCell(): string | undefined {
    return [...this.#cells.values()].find(({ hasStarted }) => !hasStarted)?.id;
  }

  /** For an event from the log, which has no streamed text, and whose messages the editor has not just sent. */
  replayed(event: CodeEvent): SessionUpdate[] {
    if (event.type === "message" && !this.#messages.has(event.id)) {
      this.#messages.add(event.id);
      const typed = typedFor(event);
      return typed ? [chunk("user_message_chunk", typed)] : [];
    }
    const parts = event.type === "reply" && !event.aside && !this.#side.has(event) ? event.parts : [];
    const summary = event.type === "call.end" && summaryOf(event);
    const texts = [...parts.flatMap((part) => (part.type === "text" ? part.text : [])), ...(summary ? [summary] : [])];
    return [...texts.map((text) => chunk("agent_message_chunk", text)), ...this.live(event)];
  }

  live(event: CodeEvent): SessionUpdate[] {
    if (this.#side.has(event) && ["text", "reasoning", "call.end"].includes(event.type)) return [];
    switch (event.type) {
      case "address":
        return [chunk("agent_message_chunk", `${addressText(event.address)}\n\n`)];
      case "text":
        return [chunk("agent_message_chunk", event.text)];
      case "say":
        return [chunk("agent_message_chunk", `${event.text}\n\n`)];
      case "reasoning":
        return [chunk("agent_thought_chunk", event.text)];
      case "reply":
        return event.parts.flatMap((part, index) => {
          if (part.type !== "call") return [];
          const [id, code] = [`cell-${event.seq}-${index}`, codeIn(part.input)];
          this.#cells.set(event.callId + part.id, { id, code });
          return {
            ...started(id, titleOf(code)),
            status: "pending",
            rawInput: { code },
            content: [fenced(code, "ts")],
          };
        });
      case "cell.start": {
        const cell = this.#cells.get(event.callId + event.id);
        if (cell) cell.hasStarted = true;
        return cell ? [{ sessionUpdate: "tool_call_update", toolCallId: cell.id, status: "in_progress" }] : [];
      }
      case "cell.end": {
        const cell = this.#cells.get(event.callId + event.id);
        this.#cells.delete(event.callId + event.id);
        const ok = ["ok", "finished", "running"].includes(event.status);
        return cell ? [ended(cell.id, ok, [fenced(cell.code, "ts"), fenced(event.output)])] : [];
      }
      case "job.start":
        this.#jobs.set(event.id, `job-${event.seq}`);
        return [started(`job-${event.seq}`, titleOf(event.name))];
      case "job.end": {
        const id = this.#jobs.get(event.id);
        return id ? [ended(id, event.status === "done", [fenced(event.text)])] : [];
      }
      case "edit": {
        const path = resolve(this.#folder, event.path);
        const content: ToolCallContent[] = [
          { type: "diff", path, oldText: event.before ?? null, newText: event.after },
        ];
        return [
          {
            ...started(crypto.randomUUID(), `Edit ${event.path}`),
            kind: "edit",
            status: "completed",
            content,
            locations: [{ path }],
          },
        ];
      }
      case "check":
        // The original files are meant to fail.
        if (event.status !== "running")
          return this.#endCheck((event.status === "passed") !== (event.on === "original"));
        this.#check = crypto.randomUUID();
        return [started(this.#check, titleOf(checkText(event)))];
      case "call.end":
        return this.#endCheck(false);
      case "plan":
        return [plan(event.steps.map(({ step, status }) => [step.goal, statuses[status]]))];
      case "state": {
        if (event.name !== "this.todos") return [];
        const todos = [...event.text.matchAll(/^\[(.)\] \d+\. (.*)$/gm)];
        return [plan(todos.map(([, mark = "", text = ""]) => [text, todoStatuses[mark] ?? "pending"]))];
      }
      default:
        return [];
    }
  }

  #endCheck(ok: boolean): SessionUpdate[] {
    const id = this.#check;
    this.#check = undefined;
    return id ? [ended(id, ok)] : [];
  }
}

function plan(items: [string, PlanEntry["status"]][]): SessionUpdate {
  return {
    sessionUpdate: "plan",
    entries: items.map(([content, status]) => ({ content, status, priority: "medium" })),
  };
}
