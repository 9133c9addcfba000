// Addresses less their credentials. A token in a path has no mark of its own, so it is told by its place or its look.

/** A user and password in an address, or a query. The `git@` of SSH is no secret, but a lone user name can be a token. */
export function withoutUser(text: string): string {
  return text.replace(/(?<=:\/\/)(?!git@)[^\s/"']*@/g, "").replace(/(:\/\/[^\s"'?]*)\?[^\s"']*/g, "$1");
}

/**
 * The address stays, and fails. Without it, a package manager would ask the public registry for a private package's name.
 * npm's settings leave out the scheme.
 */
export function withoutPathTokens(text: string): string {
  return text.replace(/(?<=:|^|[\s"'])\/\/([^\s/"',|]+)\/([^\s"',|?#]*)/g, (_, host: string, path: string) => {
    const parts = path.split("/");
    const kept = parts.map((part, index) => (isTokensPlace(host, parts, index) || isRandom(part) ? "withheld" : part));
    return `//${host}/${kept.join("/")}`;
  });
}

export const holdsPathToken = (text: string): boolean => withoutPathTokens(text) !== text;

export const withoutCredentials = (text: string): string => withoutPathTokens(withoutUser(text));

/** Conda, MyGet and packagecloud name the token that follows. Gemfury and Cloudsmith put it first. */
function isTokensPlace(host: string, parts: string[], index: number): boolean {
  const part = parts[index] ?? "";
  if (!/^[^:$]/.test(part)) return false;
  if (index > 0) return /^(t|auth|priv|tokens?|(api-?)?key)$/i.test(parts[index - 1] ?? "") && part.length >= 6;
  if (/\.fury\.io(:\d+)?$/.test(host)) return /^[^:]/.test(parts[1] ?? "");
  return /(^|@)dl\.cloudsmith\.io(:\d+)?$/.test(host) && !/^(public|basic)$/.test(part);
}

/** A name is made of words, perhaps with a number at the end. A token keeps changing between digits and cases. */
function isRandom(part: string): boolean {
  const runsOf = (text: string): string[] => text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const isNoName = (piece: string): boolean => {
    const runs = runsOf(piece.replace(/\d{1,8}$/, ""));
    return runs.some(({ length }) => length >= 24) || runs.filter((run) => /^\d|^..?$/.test(run)).length > 1;
  };
  const pieces = part.match(/[A-Za-z\d]+/g) ?? [];
  const runs = runsOf(part);
  const isChoppy = runs.length - pieces.length >= 5 && part.length < runs.length * 4;
  return isChoppy || pieces.some((piece) => piece.length >= 12 && isNoName(piece));
}
