// Turns a parsed cell into JavaScript, line for line. No library can start from this tree: each brings a parser of
// its own, and the cell that ran would then not be the one that was checked.
import type { AnyNode, Node } from "acorn";
import MagicString from "magic-string";
import { type Parsed, parseJavaScript } from "./parse.ts";
import { children, lineBreaks } from "./syntax.ts";

/** A node with the parts that TypeScript adds, of which each type of node has a few. */
type TypedNode = Node &
  Partial<Record<"declare" | "abstract" | "optional" | "definite", boolean>> &
  Partial<Record<"name" | "kind" | "importKind" | "exportKind", string>> &
  Partial<Record<"params" | "members" | "implements", TypedNode[]>> & {
    [part in "id" | "key" | "value" | "declaration" | "expression" | "callee" | "initializer" | "parameter" | "left"]?:
      | TypedNode
      | undefined;
  };

const onlyTypes = /^TS(InterfaceDeclaration|TypeAliasDeclaration|ModuleDeclaration|IndexSignature|Declare\w+)$/;
const modifiers = /\b(public|private|protected|readonly|override)\b/g;

/** The cell without its types. One that has none is given back as it is. */
export function eraseTypes(parsed: Parsed): Parsed {
  const text = new MagicString(parsed.source);
  erase(text, parsed.program, parsed.program);
  return text.hasChanged() ? parseJavaScript(text.toString()) : parsed;
}

const childrenOf = (node: TypedNode): TypedNode[] => children(node as AnyNode) as TypedNode[];

/** Whether a statement or a class member does nothing at run time. */
function isOnlyType(node: TypedNode): boolean {
  if (node.type.startsWith("Export") && node.declaration) return isOnlyType(node.declaration);
  if (node.declare || node.importKind === "type" || node.exportKind === "type") return true;
  if (node.abstract) return !node.type.startsWith("Class");
  return onlyTypes.test(node.value?.type === "TSDeclareMethod" ? node.value.type : node.type);
}

/** Puts `before` and `after` in place of some text, with its line breaks between them. */
function replace(text: MagicString, from: number, to: number, before = " ", after = ""): void {
  text.update(from, to, before + lineBreaks(text.original.slice(from, to)) + after);
}

/** Removes an item of a list, with the comma after it. */
function removeItem(text: MagicString, { start, end }: Node): void {
  replace(text, start, end + (/^\s*,/.exec(text.original.slice(end))?.[0].length ?? 0));
}

function erase(text: MagicString, node: TypedNode, parent: TypedNode): void {
  const { start, end, type } = node;
  const isThisParameter = type === "Identifier" && node.name === "this" && parent.params?.[0] === node;
  if (isThisParameter || (type.endsWith("Specifier") && isOnlyType(node))) removeItem(text, node);
  else if (isOnlyType(node)) replace(text, start, end, ";");
  else if (type === "Identifier" && (node.optional || "typeAnnotation" in node))
    replace(text, start, end, `${node.name} `);
  else if (/^TSType(Annotation|Parameter)/.test(type)) eraseAnnotation(text, node, parent);
  else if (/^TS\w+(Expression|Assertion)$/.test(type) && node.expression) eraseCast(text, node, node.expression);
  else if (type === "TSEnumDeclaration") rewriteEnum(text, node);
  else {
    eraseModifiers(text, node);
    for (const child of childrenOf(node)) if (!node.implements?.includes(child)) erase(text, child, node);
  }
}

/** No line may break before an arrow or after `async`, so an arrow function's line breaks go inside its brackets. */
function eraseAnnotation(text: MagicString, { start, end, type }: Node, parent: Node): void {
  if (parent.type !== "ArrowFunctionExpression") replace(text, start, end);
  else if (type === "TSTypeAnnotation") replace(text, text.original.lastIndexOf(")", start), end, "", ")");
  else replace(text, start, text.original.indexOf("(", end) + 1, "(");
}

/** `value as T`, `value satisfies T`, `value!`, `value<T>` and `<T>value`. */
function eraseCast(text: MagicString, node: TypedNode, value: TypedNode): void {
  erase(text, value, node);
  if (node.type === "TSTypeAssertion") {
    replace(text, node.start, value.start, "(");
    text.prependRight(node.end, ")");
  } else {
    // A bracket on the next line cannot continue a type, but it would continue the bare value.
    const endsStatement = /^TS(As|Satisfies)/.test(node.type) && /^\s*[([`]/.test(text.original.slice(node.end));
    replace(text, value.end, node.end, endsStatement ? ";" : " ");
  }
}

/** Erases the words and marks that have no node of their own. */
function eraseModifiers(text: MagicString, node: TypedNode): void {
  const { start, end, type, key } = node;
  const source = text.original;
  const [first, last] = [node.implements?.[0], node.implements?.at(-1)];
  if (first && last) replace(text, source.lastIndexOf("implements", first.start), last.end);
  if (node.abstract) replace(text, start, source.indexOf("class", start));
  if (type === "TSParameterProperty") replace(text, start, variableOf(node).start);
  if (type === "TSImportEqualsDeclaration") replace(text, start, start + "import".length, "const");
  if (!key || !type.endsWith("Definition")) return;
  const head = source.slice(start, key.start);
  // The modifier may have ended a field on the line before, so a semicolon takes its place.
  if (head.match(modifiers)) text.update(start, key.start, `;${head.replace(modifiers, "")}`);
  const mark = key.end + source.slice(key.end, end).search(/[?!]/);
  if (node.optional || node.definite) replace(text, mark, mark + 1);
  if (node.kind === "constructor") assignParameters(text, node.value as TypedNode);
}

/** The name in `private name = 1`. */
function variableOf({ parameter }: TypedNode): TypedNode {
  return (parameter?.left ?? parameter) as TypedNode;
}

/** `constructor(private a)` sets `this.a`, as soon as there is a `this`. */
function assignParameters(text: MagicString, constructorFunction: TypedNode): void {
  const names = (constructorFunction.params ?? []).flatMap((part) => (part.parameter ? variableOf(part).name : []));
  const body = childrenOf(constructorFunction).at(-1) as TypedNode;
  const superCall = childrenOf(body).find(({ expression }) => expression?.callee?.type === "Super");
  const assignments = names.map((name) => `;this.${name}=${name};`).join("");
  if (assignments) text.prependRight(superCall?.end ?? body.start + 1, assignments);
}

const namesIn = (node: TypedNode): unknown[] =>
  node.type === "Identifier" ? [node.name] : childrenOf(node).flatMap(namesIn);

/** An enum becomes a function that fills a new object, so one that is declared again forgets its old members. */
function rewriteEnum(text: MagicString, node: TypedNode): void {
  const { members = [], id } = node;
  const used = members.flatMap(({ initializer }) => (initializer ? namesIn(initializer) : []));
  let position = node.start;
  let code = `var ${id?.name}=((${id?.name},$enum=${id?.name},$value=-1)=>{`;
  for (const { id: member, initializer } of members) {
    const key = JSON.stringify(member?.name ?? member?.value);
    // A later member's value may name an earlier member.
    code += `${member?.name && used.includes(member.name) ? `var ${member.name}=` : ""}$enum[${key}]=$value=(`;
    if (initializer) {
      replace(text, position, initializer.start, code);
      erase(text, initializer, node);
      [position, code] = [initializer.end, ""];
    }
    code += `${initializer ? "" : "$value+1"});if(typeof $value==="number")$enum[$value]=${key};`;
  }
  replace(text, position, node.end, `${code}return $enum})({});`);
}
