/** Where a package declares a type, so that it can be read when a cell uses it. */
export interface PackageOrigin {
  /** The name that it is imported by. */
  name: string;
  /** Its public members. */
  members: string[];
  /** It has an index signature, so it may have any other member. */
  indexed: boolean;
  /** The declarations that it is made of. With `value`, the type is that of the declared thing itself, as in `typeof`. */
  parts: { file: string; position: number; kind: number; value: boolean }[];
}

/** The member names in a package's declarations. Each list is joined by spaces. */
export interface PackageNames {
  package: string;
  public: string;
  classes: [name: string, visible: string, hidden: string][];
}
