// Each cell runs inline, on Node's own globals, and in QuickJS. Both must give the same.
import { afterAll, describe, expect, test } from "vitest";
import type { Executor } from "../../executor.ts";
import { cellGlobals } from "../../globals.ts";
import { openInline } from "../../inline.ts";
import { scopeOf } from "../fixtures/host.ts";
import { openQuickjs } from "../index.ts";

// A zone with summer time and an offset that is no whole hour.
process.env.TZ = "America/St_Johns";

const scope = scopeOf({});
const [node, quickjs] = [openInline(scope), await openQuickjs(scope)];
afterAll(() => Promise.all([node.close(), quickjs.close()]));

const helpers = `
  const day = new Date("2024-03-09T23:45:06.789Z");
  const thrown = (work) => { try { return work() } catch (error) { return [error.name, error.code] } };
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const bytes = (...values) => new Uint8Array(values);`;

async function result(executor: Executor, code: string) {
  const outcome = await executor.run(`${helpers}\n${code}`).outcome;
  return outcome.status === "ok" ? outcome.preview : outcome;
}

const cells = {
  numbers: `
    [1234567.891, -0, NaN, Infinity, 1e21, 12345678901234567890n].map((n) => n.toLocaleString())
    ["de-DE", "en-IN", "fr", "ar-EG", "ja"].map((locale) => (1234567.891).toLocaleString(locale))
    (1234.5).toLocaleString("en-US", { style: "currency", currency: "EUR", minimumFractionDigits: 3 })
    [0.256, 15300].map(new Intl.NumberFormat("en", { notation: "compact", signDisplay: "always" }).format)
    Intl.NumberFormat("de", { style: "unit", unit: "kilometer-per-hour" }).formatToParts("1234.50")
    new Intl.NumberFormat("en", { style: "percent" }).formatRange(0.1, 0.25)
    new Intl.NumberFormat(["xx", "es"], { style: "currency", currency: "JPY" }).resolvedOptions()
    const options = { maximumFractionDigits: 1 }; [(1.26).toLocaleString("en", options), (options.maximumFractionDigits = 2, (1.26).toLocaleString("en", options))]
    [[1234.5, day, null].toLocaleString("de"), new Float64Array([1234.5]).toLocaleString("de")]
    [thrown(() => (1).toLocaleString("en_US")), thrown(() => new Intl.NumberFormat("en", { style: "currency" }))]
    [(1.005).toFixed(2), (2.5).toFixed(0), (1e21).toFixed(2), (0.1).toString(3), (123.456).toPrecision(2), 1e-7 + ""]`,
  text: `
    ["z", "ä", "a", "Z", "10", "9", "é", "E"].sort((a, b) => a.localeCompare(b))
    ["z", "ä", "a"].sort(new Intl.Collator("sv").compare)
    Array.from({ length: 150 }, (_, i) => "aAáb"[i % 4] + ((i * 37) % 101)).sort((a, b) => a.localeCompare(b, undefined, { numeric: true, sensitivity: "base" }))
    ["İI".toLocaleLowerCase("tr"), "ißǆ".toLocaleUpperCase("tr"), "ΑΣ".toLowerCase(), "é".normalize("NFD").length]
    [new Intl.ListFormat("en", { type: "disjunction" }).format(new Set(["a", "b", "c"])), new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-1, "day")]
    [1, 2, 3, 11].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n))
    new Intl.DisplayNames(["fr"], { type: "region" }).of("DE")
    [[...new Intl.Segmenter().segment("a👨‍👩‍👧é")], [...new Intl.Segmenter("en", { granularity: "word" }).segment("Hi, you.")]]
    const locale = new Intl.Locale("zh", { hourCycle: "h12" }).maximize(); [locale.script, locale + "", day.toLocaleTimeString(locale)]
    [Intl.getCanonicalLocales("EN-us"), Intl.supportedValuesOf("timeZone").length, Intl.Collator.supportedLocalesOf(["de", "xx"])]`,
  dates: `
    [day.toString(), day.toDateString(), day.toTimeString(), day.toUTCString(), day.toJSON(), day + "", String(new Date(NaN))]
    [day.toLocaleString(), day.toLocaleDateString("en-GB", { dateStyle: "full" }), day.toLocaleTimeString("ja", { timeZone: "Asia/Tokyo" })]
    [Intl.DateTimeFormat().resolvedOptions(), new Intl.DateTimeFormat("en", { timeZoneName: "longOffset" }).formatToParts(day)]
    new Intl.DateTimeFormat("en", { month: "short", day: "numeric" }).formatRange(day, +day + 5 * 864e5)
    [thrown(() => day.toLocaleString("en", { timeZone: "Mars/Base" })), thrown(() => new Intl.DateTimeFormat().format(NaN)), new Date(NaN).toLocaleDateString()]
    [day, new Date(1720000000000), new Date(-1e11), new Date(4e12)].map((d) => [d.getTimezoneOffset(), d.getDate(), d.getDay(), d.getHours(), d.getMinutes()])
    [1, 2, 3, 4, 5, 6].map((hour) => [+new Date(2024, 2, 10, hour, 30), +new Date(2024, 10, 3, hour - 1, 30)])
    [1, 2, 3, 4].map((hour) => [new Date(2024, 2, 10).setHours(hour), new Date(2024, 10, 3).setHours(hour), new Date(2024, 2, 9, hour).setDate(10)])
    [new Date(2024, 0, 31).setMonth(1), new Date(2024, 6, 1).setFullYear(2023, 0), +new Date(99, 0), +new Date(2024, 1, 0), new Date(NaN).setFullYear(2020), day.setMinutes(90, 1, 2), new Date(0).setHours()]
    [+new Date(1800, 0, 1), new Date(-5e12).getSeconds(), new Date(-5e12).getMinutes(), new Date(-5e12).getTimezoneOffset(), +new Date(1, 0, 1)]
    ["2024-03-09", "2024-03", "2024-03-09T10:00", "2024-03-09 10:00", "2024-3-9", "3/9/2024", "March 9, 2024 5:04 PM", "9 Mar 2024 10:00 EST", "Sat, 09 Mar 2024 10:00:00 GMT", "2024/03/09", "2024-02-30", "2024-13-01", "2024-03-09T10:00:00.123456+05:30", "2024-03-09T24:00:00Z", "13/9/2024", "", "Order 12"].map((text) => [+new Date(text), Date.parse(text)])
    class Deadline extends Date {}; [new Deadline("3/9/2024") instanceof Date, day.constructor === Date, +new Date(day), typeof Date(), +new Date(null), +new Date(["3/9/2024"])]`,
  addresses: `
    const url = new URL("../a b/ü?q=1&q=2#é", "https://me:pw@bücher.example:443/x/y/z"); [url.href, url.origin, url.host, url.pathname, url.searchParams.getAll("q"), JSON.stringify(url)]
    const url = new URL("http://a.example"); url.searchParams.set("x y", "1&2"); url.port = "81"; url.hash = "h"; const first = url.href; url.search = "?b=2&a=1"; url.searchParams.sort(); [first, url + ""]
    [thrown(() => new URL("nowhere")), URL.canParse("a:b"), URL.canParse("/a"), thrown(() => new URL("//", "http://a.example"))]
    const query = new URLSearchParams({ a: 1, b: "é +" }); query.append("a", 2); query.delete("c"); [query + "", query.size, [...query], Object.fromEntries(query), query.has("a", "2")]
    [new URL("https://a.example/?a=1"), new URLSearchParams([["a", "1"]]), encodeURIComponent("é/ "), thrown(() => decodeURIComponent("%"))]`,
  copies: `
    structuredClone({ day, pattern: /a/gi, map: new Map([[{}, new Set([1n])]]), bytes: bytes(1, 2), holes: [1, , 3], no: undefined, zero: -0 })
    const loop = { list: [] }; loop.list.push(loop, loop); const copy = structuredClone(loop); [copy !== loop, copy.list[0] === copy, copy.list[1] === copy]
    class Point { x = 1; get y() { return 2 } }; const error = structuredClone(new RangeError("far", { cause: 1 })); [structuredClone(new Point()), error instanceof RangeError, error.message, error.cause]
    [() => 1, Symbol(), { f() {} }, new WeakMap(), Promise.resolve()].map((value) => thrown(() => structuredClone(value)))
    const { buffer } = bytes(1, 2); [structuredClone(buffer, { transfer: [buffer] }).byteLength, buffer.byteLength]`,
  bytes: String.raw`
    [new TextEncoder().encode("aé€😀\ud800"), new TextEncoder().encodeInto("aé€", new Uint8Array(4))]
    [new TextDecoder().decode(bytes(239, 187, 191, 97, 255)), new TextDecoder("utf-16le").decode(bytes(97, 0).buffer), thrown(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes(255))), thrown(() => new TextDecoder("none"))]
    const decoder = new TextDecoder(); [...new TextEncoder().encode("a€😀")].map((byte) => decoder.decode(bytes(byte), { stream: true }))
    [btoa("é"), atob("6Q"), thrown(() => btoa("€")), thrown(() => atob("*"))]
    ["hex", "base64", "base64url", "latin1", "utf16le"].map((name) => [Buffer.from("é?>~a").toString(name), Buffer.from("6869", name).length])
    const buffer = Buffer.concat([Buffer.alloc(2, 1), Buffer.from("hi")]); [buffer.readUInt32BE(0), buffer.subarray(2) + "", buffer.indexOf("i"), Buffer.byteLength("€"), JSON.stringify(buffer), buffer]
    const ids = new Set(Array.from({ length: 50 }, () => crypto.randomUUID())); [ids.size, [...ids].every((id) => /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(id))]
    [new Set(crypto.getRandomValues(new Uint32Array(4))).size, Buffer.from(await crypto.subtle.digest("SHA-256", bytes(1))).toString("hex")]
    const file = new File(["é", bytes(97), new Blob(["b"])], "a.txt", { type: "Text/Plain" }); [file.name, file.size, file.type, await file.slice(2).text()]
    const seen = []; for await (const chunk of new Blob(["ab"]).stream().pipeThrough(new TransformStream())) seen.push(...chunk); seen`,
  timers: `
    const order = []; setTimeout(() => order.push("late"), 200); setTimeout((a, b) => order.push(a + b), 0, 1, 2); clearTimeout(setTimeout(() => order.push("never"))); queueMicrotask(() => order.push("micro")); await sleep(200); order
    const order = []; for (let i = 0; i < 100; i++) setTimeout(() => order.push(i), 5); await sleep(5); order
    const order = []; await new Promise((done) => setTimeout(() => { setImmediate(() => done(order.push("immediate"))); Promise.resolve().then(() => order.push("then")) })); order
    let ticks = 0; await new Promise((done) => { const timer = setInterval(() => ++ticks === 3 && done(clearInterval(timer)), 1) }); await sleep(10); ticks
    const timer = setTimeout(() => {}, 1e6); const held = [timer.hasRef(), timer.unref().hasRef(), timer.refresh() === timer]; clearTimeout(timer); held
    const [date, clock] = [Date.now(), performance.now()]; await sleep(30); [Date.now() - date >= 28, performance.now() - clock >= 28]
    const signal = AbortSignal.any([new AbortController().signal, AbortSignal.timeout(1)]); await sleep(50); [signal.aborted, signal.reason.name]
    const controller = new AbortController(), heard = []; controller.signal.addEventListener("abort", (event) => heard.push(event.type)); controller.abort(); [heard, thrown(() => controller.signal.throwIfAborted())]`,
  language: String.raw`
    const list = [3, 1, 2]; [list.toSorted(), list.toReversed(), list.with(0, 9), list.toSpliced(1, 1), list.findLast((n) => n > 1), list.at(-1), [[1, [2]]].flat(2)]
    ["a-b".replaceAll("-", "$&$&"), [..."a1b2".matchAll(/(?<n>\d)/dg)].map((m) => [m.groups.n, m.indices[0]]), /\p{Lu}(?<=É)/u.test("É"), /[\p{L}--[a-z]]/v.test("a"), "\ud800".toWellFormed()]
    class Counter { static #all = 0; static { Counter.#all = 1 } #n = 2; static has(o) { return #n in o && Counter.#all } }; let x = null; x ??= 1_000; [Counter.has(new Counter()), x, 2n ** 70n, Object.hasOwn({}, "a")]
    [await Promise.allSettled([1, Promise.reject(2)]), await Promise.any([Promise.reject(1)]).catch((error) => [error.name, error.errors])]
    [JSON.stringify({ b: 1, 2: [undefined, NaN], a: day }, null, 1), thrown(() => JSON.parse("{a")), thrown(() => JSON.stringify(1n))]
    const depth = (n) => (n ? 1 + depth(n - 1) : 0); [depth(7000), thrown(() => depth(-1))]`,
};

describe.each(Object.entries(cells))("%s", (_, lines) => {
  test.each(lines.trim().split(/\n\s*/))("%s", async (code) => {
    const expected = await result(node, code);
    expect(expected).toBeTypeOf("string");
    expect(await result(quickjs, code)).toBe(expected);
  });
});

test("QuickJS has each global that a cell has in Node, and the language's own have their members", async () => {
  const language = cellGlobals.slice(1, cellGlobals.indexOf("console"));
  const code = `finish([
    ${JSON.stringify(cellGlobals)}.filter((name) => name in globalThis),
    ${JSON.stringify(language)}.map((name) => [globalThis[name], globalThis[name]?.prototype].flatMap((it) =>
      Object.getOwnPropertyNames(it ?? {}).map((key) => name + "." + key))),
  ].flat(2))`;
  const [expected, found] = await Promise.all(
    [node, quickjs].map(async (executor) => ((await executor.run(code).outcome) as any).value as string[]),
  );
  expect(expected).toContain("Array.toSorted");
  // The last match, which V8 keeps on `RegExp`, is no part of the standard.
  const legacy = /^RegExp\.(\$.|input|lastMatch|lastParen|leftContext|rightContext)$/;
  expect(expected.filter((name) => !found.includes(name) && !legacy.test(name))).toEqual([]);
});

test.each([
  ["Object.groupBy([1, 2, 3], (n) => n % 2)[1]", [1, 3]],
  ["[...Map.groupBy([1, 2, 3], (n) => n % 2).keys()]", [1, 0]],
  ["[...new Set([1, 2]).union(new Set([3])).difference(new Set([1]))]", [2, 3]],
  ["new Map([[1, 2]]).values().map((n) => n * 2).take(1).toArray()", [4]],
  ["await Array.fromAsync([Promise.resolve(1)])", [1]],
  ["Object.keys(Promise.withResolvers())", ["promise", "resolve", "reject"]],
  ["await Promise.try(() => 1)", 1],
  ['new RegExp(RegExp.escape("a.b")).test("a-b")', false],
  ["const log = []; { using it = { [Symbol.dispose]: () => log.push(1) } } log", [1]],
])("whatever the version of Node, QuickJS runs %s", async (code, value) => {
  expect(await quickjs.run(code).outcome).toMatchObject({ status: "ok", value });
});
