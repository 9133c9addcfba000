import type { Shape } from "../shape.ts";
import type { PackageType } from "./type.ts";

const unread: PackageType = {
  member: (_, name) => (name.startsWith("_") ? undefined : unread),
  outcome: () => unread,
  doc: () => undefined,
};

/** The types of the packages that an agent's class uses. */
export class Packages {
  /** Undefined unless a package declares this type. */
  typeOf(shape: Shape): PackageType | undefined {
    return shape.kind === "ref" && shape.to.library ? unread : undefined;
  }

  /** The type of a module that `imports` lists. */
  moduleType(_name: string): PackageType {
    return unread;
  }
}
