import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { Conversation, failure, run, serve, user } from "../models/fixtures/conversation.ts";
import { resolveModel } from "../models/index.ts";
import { OverflowError } from "../models/model.ts";
import { record, replay, scripted } from "./index.ts";

describe("scripted", () => {
  test("a string is a cell only where there are tools", async () => {
    expect((await new Conversation(scripted("1 + 1")).turn()).parts).toMatchObject([
      { name: "run", input: '{"code":"1 + 1"}' },
    ]);
    expect((await new Conversation(scripted(["1 + 1"]), {}).turn()).parts).toEqual([{ type: "text", text: "1 + 1" }]);
  });

  test("a value that JSON lacks is not lost", async () => {
    const { parts } = await new Conversation(scripted({ value: [1n, new Set([2]), new Map([["a", 3]])] }), {}).turn();
    expect(parts).toEqual([{ type: "text", text: '{"value":["1",[2],[{"key":"a","value":3}]]}' }]);
  });

  test("one function answers every turn, and requests show what was new", async () => {
    const model = scripted(async ({ last }, turn) => ({ calls: [{ name: "run", input: { turn, last } }] }));
    const talk = new Conversation(model, { tools: [run], settings: { reasoning: "low", temperature: 0 } });
    await talk.turn("first result");
    await talk.turn();
    expect(model.requests[1]).toMatchObject({
      last: "first result",
      text: 'Be brief.\n\nBegin.\n\nrun({"turn":0,"last":"Begin."})\n\nfirst result',
      tools: [run],
      settings: { reasoning: "low", temperature: 0 },
    });
  });

  test("a script that runs out, throws or is misspelt fails once and says why", async () => {
    const boom = new Error("boom");
    const model = scripted([boom, { cod: "1" } as any]);
    const talk = new Conversation(model);
    expect(await failure(talk.turn())).toMatchObject({ code: "provider", cause: boom });
    expect((await failure(talk.turn())).message).toContain(
      "Reply 2 of the script: cod is not an option. Did you mean code?",
    );
    expect((await failure(talk.turn())).message).toMatch(/ran out: it has 2 replies.*Begin\./s);
    expect(model.requests).toHaveLength(3);
  });

  test("a reply that never comes does not outlast an abort", async () => {
    const stop = new AbortController();
    const talk = new Conversation(scripted(() => new Promise(() => stop.abort("enough"))));
    talk.signal = stop.signal;
    expect(await failure(talk.turn())).toBe("enough");
  });

  test("usage and cost are the script's, and a script can be unpriced", async () => {
    const usage = { inputTokens: 0, outputTokens: 7, usd: 0.25 };
    expect((await new Conversation(scripted({ code: "1", usage })).turn()).usage).toMatchObject(usage);
    expect(await (await resolveModel(scripted([]))).priced()).toBe(true);
    expect(await (await resolveModel(scripted([], { priced: false }))).priced()).toBe(false);
  });
});

describe("record and replay", () => {
  async function recorded() {
    const path = join(tempDir(), "talk.json");
    const talk = new Conversation(record(scripted({ text: "Héllo", usage: { usd: 0.5 } }, { text: "Bye" }), path), {});
    await talk.turn();
    await talk.turn();
    return path;
  }

  test("recording keeps signatures valid and keys out, and the replay gives the same replies", async () => {
    const path = join(tempDir(), "new", "talk.json");
    const server = await serve("anthropic", [{ code: "1" }, { overflow: true }, { text: "Done." }]);
    const play = async (talk: Conversation) => [
      await talk.turn(`The key is ${server.key}`),
      (await failure(talk.turn())) instanceof OverflowError,
      await talk.turn(),
    ];
    const live = await play(new Conversation(record(server.model, path)));
    expect([live[1], server.requests[2]?.signed]).toEqual([true, 2]);
    expect(readFileSync(path, "utf8")).not.toContain(server.key);
    expect(await play(new Conversation(replay(path)))).toEqual(live);
    expect(replay(path).contextTokens).toBe(200_000);
  });

  test("concurrent calls get their own replies in any order", async () => {
    const path = join(tempDir(), "talk.json");
    const ask = (model: any, questions: string[]) =>
      Promise.all(
        questions.map(async (text) => (await new Conversation(model, { messages: [user(text)] }).turn()).parts[0]),
      );
    await ask(
      record(
        scripted(({ last, turn }) => `${last}${turn}`),
        path,
      ),
      ["a", "b", "a"],
    );
    const model = replay(path);
    expect(await ask(model, ["b", "a", "a"])).toMatchObject([{ text: "b1" }, { text: "a0" }, { text: "a2" }]);
    await expect(ask(model, ["a"])).rejects.toThrow(/No recorded reply is left/);
  });

  test("a request that changed fails with the difference", async () => {
    const talk = new Conversation(replay(await recorded()), {});
    await talk.turn("not ok");
    await expect(talk.turn()).rejects.toThrow("  assistant: Héllo\n- user: ok\n+ user: not ok");
  });

  test.each(["utf8", "utf16le"] as const)(
    "a recording opens as %s with a byte order mark and CRLF",
    async (encoding) => {
      const path = join(tempDir(), "saved.json");
      writeFileSync(path, `\ufeff${readFileSync(await recorded(), "utf8").replaceAll("\n", "\r\n")}`, encoding);
      const talk = new Conversation(replay(path), {});
      expect([await talk.turn(), await talk.turn()]).toMatchObject([
        { parts: [{ text: "Héllo" }], usage: { usd: 0.5 } },
        { parts: [{ text: "Bye" }] },
      ]);
    },
  );

  test.each([
    ["", /JSON/],
    ["null", /cannot be replayed.*must be an object, not null/],
    ['{"version":3}', /format 3.*Upgrade Lacuna/],
    [
      '{"version":1,"turns":[{"request":[],"reply":{"parts":[{"type":"text"}],"finish":"stop","usage":{}}}]}',
      /turns\[0\].reply.parts\[0\].text must be a string/,
    ],
    ['{"version":1,"turns":[{"after":0,"request":[],"overflow":""}]}', /turns must be in order/],
  ])("the file %j is refused with the reason", (text, reason) => {
    const path = join(tempDir(), "bad.json");
    writeFileSync(path, text);
    expect(() => replay(path)).toThrow(reason);
  });
});
