/** The type of an object that a package made, read from the package's declarations as cells reach its members. */
export interface PackageType {
  /** The type of a public member of `object`, which has this type. Undefined if it is private or not declared. */
  member(object: object, name: string): PackageType | undefined;
  /** The type of what comes out of such an object when it is called, awaited or looped over, calls a callback or fails. */
  outcome(how: "call" | "await" | "item" | "argument" | "throw"): PackageType;
  /** What `doc()` says of `object`. */
  doc(object: object): string | undefined;
}
