// Jest runs each test file in a realm of its own, into which it can load only CommonJS. Were the package loaded outside
// that realm, it would not take the test's objects for plain ones, nor see its variables or its source maps.
import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { types } from "node:util";
import { type AnyNode, type Identifier, type Literal, parse } from "acorn";
import { resolve } from "import-meta-resolve";
import MagicString from "magic-string";

type Realm = Pick<typeof globalThis, "eval">;

const root = new URL("..", import.meta.url).href;
const outside = createRequire(import.meta.url);
const scripts = new Map<string, string>();
const realms = new WeakMap<Realm, Map<string, object>>();

const nameOf = (node: AnyNode): string => (node as Identifier).name;
const needed = (source: Literal): string => `__need(${source.raw})`;

/**
 * A module as a function that gives its exports. They are copies, which is enough since the package has no import cycle
 * and exports no variable.
 */
export function scriptOf(source: string): string {
  const text = new MagicString(source);
  const exported: string[] = [];
  const visit = (node: AnyNode): void => {
    if (node.type === "ImportExpression") text.update(node.start, node.start + "import".length, "__import");
    if (node.type === "MetaProperty" && node.meta.name === "import") text.update(node.start, node.end, "__meta");
    for (const child of Object.values(node).flat()) if (typeof child?.type === "string") visit(child);
  };
  for (const node of parse(source, { ecmaVersion: "latest", sourceType: "module" }).body) {
    if (node.type === "ImportDeclaration") {
      const bindings = node.specifiers.map((one) => {
        const key = one.type === "ImportSpecifier" ? nameOf(one.imported) : "default";
        return `const ${one.type === "ImportNamespaceSpecifier" ? one.local.name : `{ ${key}: ${one.local.name} }`} = `;
      });
      text.update(node.start, node.end, ["", ...bindings].map((start) => `${start}${needed(node.source)};`).join(""));
    } else if (node.type === "ExportAllDeclaration") {
      exported.push(`${node.exported ? `${nameOf(node.exported)}: ` : "..."}${needed(node.source)}`);
      text.remove(node.start, node.end);
    } else if (node.type === "ExportDefaultDeclaration") {
      exported.push("default: __default");
      text.update(node.start, node.start + "export default".length, "const __default =").appendLeft(node.end, ";");
    } else if (node.type === "ExportNamedDeclaration") {
      const { declaration, source: from, specifiers } = node;
      const declared =
        declaration?.type === "VariableDeclaration" ? declaration.declarations : [declaration ?? []].flat();
      exported.push(...declared.map(({ id }) => nameOf(id)));
      for (const one of specifiers)
        exported.push(`${nameOf(one.exported)}: ${from ? `${needed(from)}.` : ""}${nameOf(one.local)}`);
      text.remove(node.start, declaration?.start ?? node.end);
    }
    if (/\bimport[.(]/.test(source.slice(node.start, node.end))) visit(node);
  }
  return `(function (__need, __import, __meta) { "use strict"; ${text}\nreturn { ${exported} };\n})`;
}

/** A library stays outside, where Node loads it once for all test files. */
function library(name: string): object {
  const loaded = outside(name);
  return types.isModuleNamespaceObject(loaded) ? loaded : Object.create(loaded, { default: { value: loaded } });
}

function load(realm: Realm, url: string): object {
  const modules = realms.get(realm) ?? new Map<string, object>();
  realms.set(realm, modules);
  const known = modules.get(url);
  if (known) return known;
  const need = (name: string): object => {
    if (isBuiltin(name)) return library(name);
    const found = resolve(name, url);
    return found.startsWith(root) ? load(realm, found) : library(fileURLToPath(found));
  };
  const later = async (name: string): Promise<unknown> => (/^\.\.?\//.test(name) ? need(name) : import(name));
  const script = scripts.get(url) ?? `${scriptOf(readFileSync(new URL(url), "utf8"))}\n//# sourceURL=${url}`;
  scripts.set(url, script);
  const exports: object = realm.eval(script)(need, later, { url });
  modules.set(url, exports);
  return exports;
}

/** Loads one of the package's modules, and those of its modules that it imports, into the realm with this global object. */
export function loadInto(realm: Realm, path: string): object {
  return load(realm, pathToFileURL(path).href);
}
