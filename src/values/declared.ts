/** A visible member of a class, as its source declares it. */
export interface Member {
  name: string;
  kind: "field" | "accessor" | "method";
  readonly: boolean;
  /** A method that is declared to return a promise. */
  async: boolean;
  /** Tagged `@confirm`. */
  confirm: boolean;
}

/**
 * The visible members of a class instance, or undefined when its declaration is unknown.
 * For a plain object it is undefined too, meaning all keys, unless its type has `@hidden` members.
 * Whatever shows, saves or exposes an instance goes through this, which is what keeps hidden members hidden.
 */
export interface MembersOf {
  (instance: object): readonly Member[] | undefined;
  /**
   * Where the answer depends on declared types, this is told of each value that is taken from a holder to be shown,
   * since the holder's type gives the value its own. An item's key is its position, and a map's key has none.
   */
  follow?(holder: object, key: string | number | undefined, value: unknown): void;
}

/** What hashing needs to know about an agent's values. */
export interface View {
  membersOf: MembersOf;
  /** Whether an object is an agent or an attached object, whose contents are not the holder's data. */
  isService(value: object): boolean;
}
