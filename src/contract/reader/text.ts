import { stopCompiler, withCompiler } from "../compiler.ts";
import { type Definition, primitive, propertiesOf } from "../shape.ts";
import { ShapeReader } from "./shapes.ts";
import { descendants, instanceType, isClass } from "./syntax.ts";

const folder = "/lacuna-type";
const path = `${folder}/type.d.ts`;
const compilerOptions = { strict: true, lib: ["esnext"], types: [], noResolve: true, libReplacement: false };
const patienceMilliseconds = 20_000;

/** Reads a type that is written as text, as a definition with these type parameters. Throws if it does not parse. */
export function readTypeText(text: string, generics: string[] = []): Promise<Definition> {
  const parameters = generics.length > 0 ? `<${generics.join(", ")}>` : "";
  const source = `export declare class Holder${parameters} { value: ${text}\n}`;
  return withCompiler(async (api) => {
    const watchdog = setTimeout(() => stopCompiler(api), patienceMilliseconds).unref();
    const { options } = await api.parseJsonConfigFileContent(
      { compilerOptions, files: [] },
      { configDirectory: folder },
    );
    const snapshot = await api.createSnapshot({
      fileSystem: { kind: "layer", files: { [path]: source } },
      createPrograms: [{ rootFiles: [path], compilerOptions: options }],
    });
    try {
      const [program] = snapshot.operation.createdPrograms;
      const [file, [error]] = await Promise.all([program.getSourceFile(path), program.getSyntacticDiagnostics(path)]);
      const holder = file && descendants(file, () => false).find(isClass);
      if (error || !holder) throw new Error(`The type does not parse: ${error?.text}`);
      const reader = new ShapeReader(program.getProject().checker);
      const shape = await reader.shape(await instanceType(reader.checker, holder));
      await reader.readRest();
      const [value] = shape.kind === "ref" ? propertiesOf(shape.to) : [];
      const type = value?.type ?? primitive("any");
      return { name: "", inline: false, library: false, generics, doc: "", limits: {}, type };
    } finally {
      await snapshot.dispose();
      clearTimeout(watchdog);
    }
  });
}
