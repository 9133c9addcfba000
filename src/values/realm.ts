// Jest runs each test file in a realm of its own, into which it can load only CommonJS. Were the package loaded outside
// that realm, it would not take the test's objects for plain ones, nor see its variables or its source maps.
import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { resolve } from "import-meta-resolve";
import { transform } from "sucrase";

type Realm = Pick<typeof globalThis, "eval">;

const root = new URL("..", import.meta.url).href;
const outside = createRequire(import.meta.url);
const scripts = new Map<string, string>();
const realms = new WeakMap<Realm, Map<string, object>>();

/** A module as a function. Sucrase keeps its lines, so stacks stay true. */
function scriptOf(url: string): string {
  const known = scripts.get(url);
  if (known) return known;
  const source = readFileSync(new URL(url), "utf8");
  const body = transform(source, { transforms: ["imports"], disableESTransforms: true })
    .code.replaceAll("() => _interopRequireWildcard(require(", "() => (__import(")
    .replace(/\bimport\.meta\.url\b/g, "__url")
    .replace(/\brequire\((?='|")/g, "__require(");
  const script = `(function (exports, __require, __import, __url) {${body}\n})\n//# sourceURL=${url}`;
  scripts.set(url, script);
  return script;
}

function load(realm: Realm, url: string): object {
  const modules = realms.get(realm) ?? new Map<string, object>();
  const known = realms.set(realm, modules).get(realm)?.get(url);
  if (known) return known;
  // Libraries stay outside, where Node loads them once for all test files.
  const need = (name: string): unknown => {
    if (isBuiltin(name)) return outside(name);
    const found = resolve(name, url);
    return found.startsWith(root) ? load(realm, found) : outside(fileURLToPath(found));
  };
  const later = (name: string): unknown => (/^\.\.?\//.test(name) ? need(name) : import(name));
  const exports = {};
  realm.eval(scriptOf(url))(exports, need, later, url);
  modules.set(url, exports);
  return exports;
}

/** Loads one of the package's modules, and those of its modules that it imports, into the realm with this global object. */
export function loadInto(realm: Realm, path: string): object {
  return load(realm, pathToFileURL(path).href);
}
