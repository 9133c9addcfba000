import { reachable, refTo, type Unit } from "../shape.ts";
import { portable } from "./files.ts";
import { locatePackage } from "./index.ts";
import type { Library } from "./library.ts";

/**
 * Prepares units for another machine, where packages lie elsewhere or, in a bundle, have no declarations at all.
 * Each unit gets the member names of its packages, which then decide what cells can reach.
 */
export function withPackages(units: readonly Unit[]): Unit[] {
  const origins = units.map(({ agents, others }) => {
    const roots = agents.flatMap(({ self, calls }) => [
      refTo(self),
      ...calls.flatMap(({ result, values }) => [result, ...values.map(({ type }) => type)]),
    ]);
    return reachable([...roots, ...others]).flatMap((definition) => definition.package ?? []);
  });
  const libraries = origins.map((some) => new Set<Library>(some.flatMap((one) => locatePackage(one)?.library ?? [])));
  const fields = units.flatMap(({ classes = [] }) =>
    classes.flatMap(({ self, fields }) => [refTo(self), ...fields.map(({ type }) => type)]),
  );
  const all = new Set([...origins.flat(), ...reachable(fields).flatMap((definition) => definition.package ?? [])]);
  for (const part of [...all].flatMap(({ parts }) => parts)) part.file = portable(part.file);
  return units.map((unit, index) => {
    const packages = [...(libraries[index] ?? [])].flatMap((library) => library.names() ?? []);
    return packages.length > 0 ? { ...unit, packages } : unit;
  });
}
