/** What every front offers. `takes` says what may follow the name. */
export const commands = {
  plan: { takes: "task", does: "plan a task, and let you change or refuse that before anything is edited" },
  diff: { does: "show what has changed in the files since this conversation began" },
  undo: { does: "put the files back as they were before the last request" },
  redo: { does: "take back the last /undo" },
  continue: { does: "go on with a request that was interrupted" },
  compact: { takes: "what to keep", does: "replace the conversation with a summary, to make room" },
  model: { takes: "provider/name", does: "show the model, or change it and remember that" },
  settings: { takes: "forget", does: "show what is remembered for this project, or forget it" },
  login: { takes: "server", does: "sign in to a hosted MCP server" },
  logout: { takes: "server", does: "delete a hosted MCP server's tokens" },
} satisfies Record<string, Command>;

export interface Command {
  takes?: string;
  does: string;
}

/** Any other text is a task, even one such as "/usr/bin/env is missing". */
export function commandIn(text: string): { name: keyof typeof commands; argument: string } | undefined {
  const [, word = "", argument = ""] = /^\/([a-z]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  if (!Object.hasOwn(commands, word)) return undefined;
  const name = word as keyof typeof commands;
  return !argument || "takes" in commands[name] ? { name, argument } : undefined;
}
