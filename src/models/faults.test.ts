import { getEventListeners } from "node:events";
import { Agent as Dispatcher, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Answer } from "../../test/support/providers/index.ts";
import { Backoff } from "./backoff.ts";
import { faultOf } from "./faults.ts";
import { Conversation, failure, hurry, serve } from "./fixtures/conversation.ts";

const now = { "retry-after": "0" };

test.each(["anthropic", "openai", "google", "compatible"] as const)(
  "%s: half a reply is withdrawn, never taken for a whole one",
  async (api) => {
    hurry();
    const half = { text: "Wrong answer.", code: "drop()" };
    const faults: Answer[] = [
      { status: 529 },
      { ...half, cut: true },
      { ...half, cut: "end" },
      { ...half, cut: "error" },
    ];
    const server = await serve(api, [...faults, { text: "Right." }], { reasoning: false });
    const talk = new Conversation(server.model);
    expect((await talk.turn()).parts).toMatchObject([{ text: "Right." }]);
    expect(talk.deltas.filter(({ type }) => type === "reset")).toHaveLength(4);
    expect(talk.streamed("text")).toBe("Right.");
  },
);

test.each<[Answer, number, boolean, RegExp]>([
  [{ status: 500, headers: now }, 6, true, /failed 6 times \(HTTP 500\)/],
  [{ status: 429, headers: now }, 8, true, /rate limit/],
  [{ status: 429, headers: { "retry-after": "3600" } }, 1, true, /in 3600 s/],
  [{ status: 429, message: "insufficient_quota" }, 1, false, /insufficient_quota/],
  [{ status: 429, message: "enforced_spend_limit_reached" }, 1, false, /out of credit or quota/],
  [{ status: 503, headers: { "x-should-retry": "false" } }, 1, false, /HTTP 503/],
  [{ status: 429, headers: { "x-should-retry": "false" } }, 1, false, /HTTP 429/],
  [{ status: 400, headers: { "x-should-retry": "true", ...now } }, 6, true, /failed 6 times/],
  [{ status: 404 }, 1, false, /model's name, and LACUNA_BASE_URL/],
  [{ status: 400, message: "No such option." }, 1, false, /No such option/],
  [{ status: 307, headers: { location: "/v1/chat/completions" } }, 1, false, /redirect/],
])("%j ends after %i requests", async (answer, count, retryable, message) => {
  const server = await serve("compatible", () => answer);
  const error = await failure(new Conversation(server.model).turn());
  expect(error).toMatchObject({ code: "provider", retryable, message: expect.stringMatching(message) });
  expect(server.requests).toHaveLength(count);
});

test("a server that is not running is named as the cause", async () => {
  hurry();
  const server = await serve("ollama", []);
  await server.close();
  await expect(new Conversation(server.model).turn()).rejects.toThrow(/could not be reached.*OLLAMA_BASE_URL/);
});

describe("waiting", () => {
  const fault = (statusCode: number, rest = {}) => faultOf({ message: "", statusCode, ...rest }, { id: "m" });

  test("Retry-After is read in each form", () => {
    const waitFor = (responseHeaders: object) => fault(429, { responseHeaders }).wait;
    expect(
      [{ "retry-after": "2" }, { "retry-after-ms": "30", "retry-after": "1" }, { "retry-after": "soon" }].map(waitFor),
    ).toEqual([2000, 30, undefined]);
    expect(waitFor({ "retry-after": new Date(Date.now() + 100_000).toUTCString() })).toBeGreaterThan(50_000);
    expect(fault(429, { responseBody: '{"retryDelay": "7s"}' }).wait).toBe(7000);
  });

  test("delays grow, differ between requests and never undercut Retry-After", () => {
    const next = new Backoff().retries();
    expect(next(fault(500))).toBeLessThanOrEqual(500);
    expect(next(fault(500))).toBeGreaterThanOrEqual(500);
    const asked = fault(503, { responseHeaders: { "retry-after": "2" } });
    const delays = Array.from({ length: 20 }, () => new Backoff().retries()(asked)!);
    expect(Math.min(...delays)).toBeGreaterThanOrEqual(2000);
    expect(new Set(delays).size).toBeGreaterThan(5);
  });

  test("after one request's 429, another holds back too, and an abort ends both waits", async () => {
    const server = await serve("compatible", ({ body }) =>
      body.model === "other" ? {} : { status: 429, headers: { "retry-after": "100" } },
    );
    const stop = new AbortController();
    const [first, second] = [new Conversation(server.model), new Conversation(server.model)];
    first.signal = second.signal = stop.signal;
    const errors = [failure(first.turn())];
    await vi.waitUntil(() => first.deltas.length > 0, { timeout: 30_000, interval: 5 });
    errors.push(failure(second.turn()));
    // Another model is not held back, and its round trip gives the second request time to go wrong.
    await new Conversation("compatible/other").turn();
    stop.abort("enough");
    expect(await Promise.all(errors)).toEqual(["enough", "enough"]);
    expect(server.requests.map(({ body }) => body.model)).toEqual(["mock", "other"]);
  });

  test("a slow server outlasts the dispatcher's header timeout", async () => {
    const before = getGlobalDispatcher();
    setGlobalDispatcher(new Dispatcher({ headersTimeout: 1 }));
    onTestFinished(() => setGlobalDispatcher(before));
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const server = await serve("compatible", () => released.then(() => ({ text: "At last." })));
    const talk = new Conversation(server.model);
    const reply = talk.turn();
    await vi.waitUntil(() => server.requests.length > 0, { timeout: 30_000, interval: 5 });
    const { body, headers } = server.requests[0]!;
    const init = { method: "POST", body: JSON.stringify(body), headers: { authorization: headers.authorization! } };
    expect((await failure(fetch(`${server.url}/chat/completions`, init))).cause.code).toBe("UND_ERR_HEADERS_TIMEOUT");
    release();
    await reply;
    expect(talk.deltas.map(({ type }) => type)).not.toContain("reset");
  });
});

test.each([true, "midway"] as const)(
  "an abort ends a request that hangs (%s), with the signal's reason",
  async (hang) => {
    const stop = new AbortController();
    const server = await serve("anthropic", () => {
      setTimeout(() => stop.abort("enough"), 30);
      return { text: "Hello", hang };
    });
    const talk = new Conversation(server.model);
    talk.signal = stop.signal;
    expect(await failure(talk.turn())).toBe("enough");
  },
);

test("requests that share a signal put one listener on it, and leave none", async () => {
  const { signal } = new AbortController();
  const counts = new Set<number>();
  const server = await serve("compatible", () => {
    counts.add(getEventListeners(signal, "abort").length);
    return { text: "ok" };
  });
  await Promise.all(Array.from({ length: 12 }, () => Object.assign(new Conversation(server.model), { signal }).turn()));
  expect([...counts, getEventListeners(signal, "abort").length]).toEqual([1, 0]);
});

test("a server that refuses reasoning_content is sent it only once", async () => {
  const refusal = { status: 400, message: "'messages.2': property 'reasoning_content' is unsupported" };
  const server = await serve("compatible", ({ signed }) => (signed ? refusal : { code: "1" }));
  const talk = new Conversation(server.model);
  for (let turn = 0; turn < 3; turn++) await talk.turn();
  expect(server.requests.map(({ signed }) => signed)).toEqual([0, 1, 0, 0]);
});

test("a replaced global fetch still sees each request", async () => {
  const spy = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => spy.mockRestore());
  const server = await serve("compatible", [{ text: "ok" }, { status: 307, headers: { location: "/v1" } }]);
  const talk = new Conversation(server.model);
  await talk.turn();
  await expect(talk.turn()).rejects.toThrow(/redirect/);
  expect(spy).toHaveBeenCalledTimes(2);
});
