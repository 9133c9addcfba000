import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test } from "vitest";
import type { Executor, Scope } from "../../src/cells/executor.ts";

function burn(ms: number) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

/** What every executor must do. A confined one differs in one way here: it constructs no class of the host's. */
export function executorSuite(open: (scope: Scope) => Executor | Promise<Executor>, { confined = false } = {}) {
  const opened: Executor[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((executor) => executor.close())));

  async function start(overrides: Partial<Scope> = {}) {
    const said: string[] = [];
    const self = {
      marks: [] as unknown[],
      kept: undefined as unknown,
      wait: (ms: number) => sleep(ms),
      fail: async () => {
        await sleep(1);
        throw new Error("host failed");
      },
      async busy() {
        await null;
        burn(1);
      },
      swallow(callback: () => void) {
        try {
          callback();
        } catch {}
      },
      start(work: () => unknown) {
        self.kept = work();
      },
    };
    const executor = await open({
      self,
      variables: {},
      imports: [],
      membersOf: () => undefined,
      cellSeconds: 30,
      outputChars: 10_000,
      say: (text) => said.push(text),
      doc: (subject) => `doc of ${JSON.stringify(subject)}`,
      show: (media) => said.push(media.constructor.name),
      ask: async (prompt) => `answer to ${prompt}`,
      beforeFinish() {},
      ...overrides,
    });
    opened.push(executor);
    const run = async (code: string) => {
      const cell = executor.run(code);
      const outcome = await cell.outcome;
      return { error: undefined, value: undefined, preview: undefined, ...outcome, output: cell.takeOutput() };
    };
    const value = async (code: string) => {
      const result = await run(code);
      expect(result.error).toBeUndefined();
      return result.value;
    };
    return { executor, self, said, run, value };
  }

  describe("language", () => {
    test.each<[string, unknown]>([
      ["1 + 1 // two", 2],
      ["typeof(nope)", "undefined"],
      ["return 1, 3; 4", 3],
      ["Promise.resolve(5)", 5],
      ["{ a: 1, b: 2 }", { a: 1, b: 2 }],
      ["if (false) 1; else { 2 }", 2],
      ["try { JSON.parse('{') } catch { 'bad' }", "bad"],
      ["enum K { A, B }; interface P { n: number }\ntype Q = P\nconst p = { n: K.B } satisfies Q; (p as P).n!", 1],
      ["const id = (x) => x; id<number>(7)", 7],
      ["class A<T> { n = 2; constructor(private t: T) {} get() { return [this.t, this.n] } }; new A(1).get()", [1, 2]],
      ["const { a, b: [c = 2], ...r } = { a: 1, b: [], d: 3 }; ({ a, c, r })", { a: 1, c: 2, r: { d: 3 } }],
      ["const f = () => 1\nf()\nlet g\nf()\nconst [h] = [f.name]\nh", "f"],
      ["twice(2); function twice(n) { return n * 2 }", 4],
      [
        "for (var i = 0, j; i < 3; i++); for (var [k] of [[4]]) {} for (m in { z: 1 }); [i, j, k, m]",
        [3, undefined, 4, "z"],
      ],
      [
        "const x = 1; function f(x) { { var y = x } return y + arguments.length } { let x = 9 } [f(5), x, typeof y]",
        [6, 1, "undefined"],
      ],
      ["let n = 0; a: for (;;) { do n++; while (n < 3); switch (n) { case Number(3): break a } } n", 3],
      ["async function* g() { yield 1; yield await(2) } let s = 0; for await (const v of g()) s += v; s", 3],
      ["const t = (s, v) => s[0] + v, v = 1; t`a${v}`", "a1"],
      ["function P() { this.n = new.target.name } new P().n", "P"],
      [
        "class B { static #c = 1; static { B.d = B.#c } } class C extends B { constructor() { super() } } new C(); C.d",
        1,
      ],
      ["function f() { const package = 1; return package } f()", 1],
      ["let n = 0; await import('x', (n = 1, {})).catch(() => {}); (n) += 1; n", 2],
      ["export const e = 1; export function f() { return e }\nf()", 1],
      [
        "const n = 2; [eval('n * 3'), new Function('a', 'return a + n')(1), (() => 1) instanceof Function]",
        [6, 3, true],
      ],
      [
        "[typeof process, typeof fetch, globalThis.process, typeof URL]",
        ["undefined", "undefined", undefined, "function"],
      ],
      ["new Map([[new Date(0), new Set([/a/])]])", new Map([[new Date(0), new Set([/a/])]])],
    ])("%s", async (code, expected) => {
      expect(await (await start()).value(code)).toStrictEqual(expected);
    });
  });

  describe("variables", () => {
    test("survive errors and are declared again", async () => {
      const { run, value, executor } = await start({ variables: { given: 1 } });
      await run("const a = given; function f() { return a } class K { m() { return f() } } throw new Error('x')");
      expect(await value("const a = a + 1; new K().m()")).toBe(2);
      expect(await value("let f = () => 'new'; new K().m()")).toBe("new");
      executor.define("late", 5);
      expect(await value("late")).toBe(5);
      expect(executor.names().sort()).toEqual(["K", "a", "f", "given", "late"]);
      expect(await executor.variables()).toMatchObject({ a: 2, late: 5 });
    });

    test("an enum that is declared again forgets its old members", async () => {
      const { value } = await start();
      await value("enum K { A = 'a' }");
      expect(await value("enum K { B = 'b' } K")).toEqual({ B: "b" });
    });

    test("never become host globals", async () => {
      const { value } = await start();
      await value(
        "leak1 = 1; globalThis.leak2 = 2; (function () { this.leak3 = 3 })(); Function('leak4 = 4')(); URL = 5",
      );
      expect(await value("[leak1, leak2, leak3, leak4, URL]")).toEqual([1, 2, 3, 4, 5]);
      expect(Object.keys(globalThis).filter((name) => name.startsWith("leak"))).toEqual([]);
      expect(await (await start()).value("typeof URL")).toBe("function");
    });

    test("are the caller's own objects", async () => {
      const rows = [{ n: 1 }];
      const { value } = await start({ variables: { rows } });
      expect(await value("rows[0].n++; finish(rows[0])")).toBe(rows[0]);
      expect(rows).toEqual([{ n: 2 }]);
    });
  });

  describe("output", () => {
    test("goes to the cell that calls the function", async () => {
      const { run } = await start();
      await run("async function hello() { await null; console.log('hi %s', 'you', { a: [1] }) }");
      expect(await run("await hello(); [1]")).toMatchObject({ output: "hi you {a: [1]}", preview: "[1]" });
    });

    test("keeps its head and tail", async () => {
      const { output } = await (await start()).run("for (let i = 0; i < 20000; i++) console.log('😀', i)");
      expect(output.length).toBeLessThanOrEqual(10_000);
      expect(output).toMatch(/^😀 0\n.*characters left out.*😀 19999$/s);
      expect(output.isWellFormed()).toBe(true);
    });

    test("shows the fields of a cell's class, but not those it inherits from the host", async () => {
      class Vault {
        secret = "key";
      }
      const { run } = await start({ variables: { Vault } });
      expect((await run("class P { x = 1 } new P()")).preview).toBe("P {x: 1}");
      expect(await run("class V extends Vault {} new V()")).toMatchObject(
        confined ? { error: expect.stringMatching(/cannot extend/) } : { preview: "V" },
      );
    });

    test("Math.max and Math.min take a list of any length", async () => {
      const code =
        "const xs = Array.from({ length: 150_000 }, (_, i) => i); [Math.max(...xs), Math.min(...xs), Math.max(...[])]";
      expect((await (await start()).run(code)).preview).toBe("[149999, 0, -Infinity]");
    });

    test("doc prints as a statement and takes a type's name", async () => {
      const result = await (await start()).run("const n = 1; doc(Ticket); const d = doc(n); d");
      expect(result).toMatchObject({ output: 'doc of "Ticket"', value: "doc of 1" });
    });

    test("say, show and ask reach the host", async () => {
      const { run, said } = await start();
      expect((await run("say(await ask('q')); show(new Blob(['x'])); show(1)")).error).toMatch(/show takes an Image/);
      expect(said).toEqual(["answer to q", "Blob"]);
    });
  });

  describe("errors", () => {
    test.each([
      ["type T = {\n  a: 1\n}\nnull.x", /^TypeError: .*\n {2}at line 4: null.x$/],
      ["1\r\nnope + 1", /^ReferenceError: nope is not defined.\n {2}at line 2: nope \+ 1$/],
      ["const f = 1\nf()", /^TypeError: f is not a function\n {2}at line 2: f\(\)$/],
      ["1\nconst = 2", /^SyntaxError: .*\n {2}at line 2: const = 2$/],
      ["1\nthrow { code: 7 }", /^Thrown: {code: 7}\n {2}at line 2/],
      ["if (true) {\n  await this.fail()\n}", /^Error: host failed\n {2}at line 2: await this.fail\(\)$/],
      ["1\nimport fs from 'node:fs'", /Cannot import "node:fs". No modules.*\n {2}at line 2/],
      ["await import('node:fs')", /Cannot import/],
      ["require('fs')", /Cannot import/],
      ["Object.freeze({ a: 1 }).a = 2", /read.only/],
      ["function f() { f() } f()", /^RangeError: .*\n {2}at line 1: [^\n]*$/],
    ])("%j names the cell's line", async (code, expected) => {
      expect((await (await start()).run(code)).error).toMatch(expected);
    });

    test("quote the earlier cell that defined the function", async () => {
      const { run } = await start();
      await run("\nfunction f() { throw new Error('no') }");
      expect((await run("f()")).error).toMatch(/line 2 of an earlier cell: function f.*\n {2}at line 1: f\(\)$/);
    });
  });

  test("listed modules load in every way, and stay", async () => {
    const { value } = await start({ imports: ["node:path", "jsonrepair"] });
    await value("import p, { basename as b } from 'path'; import * as j from 'jsonrepair'; let n: number");
    const code =
      "[b('a/b'), p.extname('a.c'), j.jsonrepair('[1'), require('path').sep === (await import('node:path')).sep]";
    expect(await value(code)).toEqual(["b", ".c", "[1]", true]);
  });

  describe("finish", () => {
    test.each([
      "finish(1); finish(2)",
      "try { finish(1) } catch { this.marks.push('catch') } finally { this.marks.push('finally') }",
      "[1, 2].forEach((n) => { finish(n) })",
      "[1, 2].forEach(async (n) => finish(n))",
      "this.swallow(() => finish(1))",
      "new Promise(() => finish(1))",
      "await Promise.resolve(1).then(finish).catch(() => this.marks.push('catch'))",
      "setTimeout(() => finish(1)); await new Promise((resolve) => setTimeout(resolve, 10))",
    ])("stops %s", async (code) => {
      const { run, self } = await start();
      expect(await run(`${code}\nthis.marks.push('after')`)).toMatchObject({ status: "finished", value: 1 });
      await sleep(20);
      expect(self.marks).toEqual([]);
    });

    test("hands over a promise that the cell's own code settles", async () => {
      const { run, self } = await start();
      const slow = "async function slow() { await new Promise((resolve) => setTimeout(resolve, 5)); return 7 }";
      const { value } = await run(`${slow}; try { finish(slow().then((n) => n + 1)) } finally { this.marks.push(1) }`);
      expect(await value).toBe(8);
      expect(self.marks).toEqual([]);
    });

    test("leaves a function in the result callable until the call ends", async () => {
      const { value, executor } = await start();
      const double = (await value("finish((n) => n * 2)")) as (n: number) => number;
      expect(await double(2)).toBe(4);
      await executor.close();
      await expect(async () => double(2)).rejects.toThrow(/has ended/);
    });

    test("is an ordinary error when refused", async () => {
      const beforeFinish = () => {
        throw new Error("jobs run");
      };
      expect(await (await start({ beforeFinish })).value("try { finish(1) } catch (e) { e.message }")).toBe("jobs run");
    });
  });

  describe("time", () => {
    test.each([
      "while (true);",
      "await this.wait(1); for (;;) {}",
      "for (;;) try { while (true) await null } catch {} finally { continue }",
      "async function f() { await null; return f() } await f()",
      "const f = () => Promise.resolve().then(f); await f()",
      "const f = () => queueMicrotask(f); f(); await this.wait(50)",
      "function f() { try { f() } catch { f() } } f()",
      "Array.from((function* () { for (;;) yield* [] })())",
      "await new Promise(() => setTimeout(() => { do {} while (true) }))",
      "eval('for (;;);')",
      "while (true) await this.busy()",
    ])("ends %s", async (code) => {
      const { run, value } = await start({ cellSeconds: 0.1 });
      expect((await run(`const kept = () => 1\n${code}`)).error).toMatch(/more than 0.1 s.*\n {2}at line 2/);
      expect(await value("kept()")).toBe(1);
    });

    test("counts neither waiting nor others' computing", async () => {
      const gate = sleep(20);
      const { value } = await start({ cellSeconds: 0.2, variables: { gate } });
      const waiting = value("await gate.then(() => 1); await this.wait(250); for (let i = 0; i < 1e4; i++); 'done'");
      await sleep(10);
      await gate.then(() => burn(250));
      expect(await waiting).toBe("done");
    });
  });

  describe("what a cell leaves behind", () => {
    test.each(["stop", "close"])("does not run after %s", async (how) => {
      const { executor, self } = await start();
      const cell = executor.run(`
        const mark = () => this.marks.push("ran");
        this.wait(30).then(mark); this.wait(30).then(this.fail).catch(mark); setTimeout(mark, 30);
        this.start(() => "started");
        try { await this.wait(30); mark() } finally { this.marks.push("finally") }`);
      while (!self.kept) await new Promise(setImmediate);
      if (how === "stop") cell.stop("enough");
      else await executor.close();
      expect((await cell.outcome).status).toBe("error");
      await sleep(60);
      expect(self.marks).toEqual([]);
    });

    test("a job goes on after its cell, and its log comes out later", async () => {
      const { value, run, self } = await start({ cellSeconds: 0.2 });
      await value(
        "this.start(async () => { await new Promise((r) => setTimeout(r, 250)); console.log('late'); return 9 })",
      );
      expect(await self.kept).toBe(9);
      expect((await run("1")).output).toMatch(/already ended\]\nlate$/);
    });

    test("a job fails, rather than hangs, when its cell is stopped", async () => {
      const { run, self } = await start({ cellSeconds: 0.1 });
      await run("this.start(async () => { await new Promise((r) => setTimeout(r, 150)) }); for (;;);");
      await expect(self.kept).rejects.toThrow(/cellSeconds/);
    });

    test("a listener works until the call ends, then is skipped without harm", async () => {
      const emitter = new EventEmitter();
      const on = { name: "on", kind: "method", readonly: false, async: false, confirm: false } as const;
      const { value, executor, self } = await start({
        variables: { emitter },
        membersOf: (value) => (value === emitter ? [on] : undefined),
      });
      await value("emitter.on('n', (n) => this.marks.push(n)); 0");
      emitter.emit("n", 1);
      await executor.close();
      emitter.emit("n", 2);
      expect(self.marks).toEqual([1]);
    });

    test.each([
      ["Promise.reject(new Error('stray'))", "stray"],
      ["[1].forEach(async () => { throw 'stray' })", "stray"],
      ["setTimeout(() => { throw new Error('stray') })", "stray"],
      ["const c = new AbortController(); c.signal.onabort = () => { throw new Error('stray') }; c.abort()", "stray"],
      ["this.fail()", "host failed"],
    ])("%s is reported", async (code, message) => {
      const { status, output } = await (await start()).run(`${code}; await this.wait(10); await this.wait(10)`);
      expect(status).toBe("ok");
      expect(output).toMatch(new RegExp(`^Uncaught.*${message}`));
    });
  });
}
