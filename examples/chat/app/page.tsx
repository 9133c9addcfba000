"use client";

import { useChat } from "@ai-sdk/react";
import { getToolName, isToolUIPart, type UIMessage } from "ai";
import { type ReactNode, useEffect, useState } from "react";

type Decide = (id: string, approved: boolean) => void;

function Part({ part, decide }: { part: UIMessage["parts"][number]; decide: Decide }): ReactNode {
  if (part.type === "text") return part.providerMetadata?.lacuna?.withdrawn ? null : <p>{part.text}</p>;
  if (part.type === "file") return <small>{part.filename ?? part.mediaType}</small>;
  if (!isToolUIPart(part)) return null;
  if (part.state !== "approval-requested") {
    const states: Record<string, string> = {
      "output-available": "done",
      "output-error": "failed",
      "output-denied": "declined",
    };
    return <small>{`${getToolName(part)}: ${states[part.state] ?? "working"}`}</small>;
  }
  return (
    <fieldset>
      <legend>{`${getToolName(part)} ${Object.values(part.input as object).join(", ")}?`}</legend>
      <button type="button" onClick={() => decide(part.approval.id, true)}>
        Approve
      </button>
      <button type="button" onClick={() => decide(part.approval.id, false)}>
        Decline
      </button>
    </fieldset>
  );
}

function Chat({ earlier }: { earlier: UIMessage[] }): ReactNode {
  const chat = useChat({ messages: earlier });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";
  // Each verdict is sent at once, since the customer may have written more since the question.
  const decide: Decide = async (id, approved) => {
    await chat.addToolApprovalResponse({ id, approved });
    await chat.sendMessage();
  };
  return (
    <>
      <div role="log">
        {chat.messages.map(({ id, role, parts }) => (
          <article key={id} className={role}>
            {parts.map((part, at) => (
              <Part key={at} part={part} decide={decide} />
            ))}
          </article>
        ))}
      </div>
      {chat.error && <p role="alert">{chat.error.message}</p>}
      <form action={(form) => void chat.sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" placeholder="Where are my orders?" autoComplete="off" required />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
        <button type="button" disabled={!isBusy} onClick={chat.stop}>
          Stop
        </button>
      </form>
    </>
  );
}

export default function Page(): ReactNode {
  const [earlier, setEarlier] = useState<UIMessage[]>();
  useEffect(() => void fetch("/api/chat").then(async (response) => setEarlier(await response.json())), []);
  return (
    <main>
      <h1>Support desk</h1>
      {earlier && <Chat earlier={earlier} />}
    </main>
  );
}
