import type { Store } from "lacuna";

type Claim = Awaited<ReturnType<Store["claim"]>>;

export interface MortalStore extends Store {
  isDead: boolean;
  /** From this moment nothing reaches the store. Resolves when the process's claims have lapsed. */
  kill(): Promise<void>;
}

/** One process's way to a store. It dies by itself once it has made so many `appends`. */
export function mortal(
  store: Store,
  appends = Number.POSITIVE_INFINITY,
  onDeath = (): unknown => undefined,
): MortalStore {
  const claims = new Set<Claim>();
  const writing: Promise<unknown>[] = [];
  let [left, death] = [appends, undefined as Promise<void> | undefined];
  const assertAlive = (): void => {
    if (self.isDead) throw new Error("The process was killed.");
  };
  const self: MortalStore = {
    isDead: false,
    kill() {
      self.isDead = true;
      onDeath();
      death ??= Promise.allSettled(writing).then(async () => {
        await Promise.all([...claims].map((claim) => claim.release()));
      });
      return death;
    },
    async claim(session) {
      assertAlive();
      const claiming = store.claim(session).then((claim) => (claims.add(claim), claim));
      writing.push(claiming);
      const claim = await claiming;
      return {
        async append(events) {
          if (left-- <= 0) void self.kill();
          assertAlive();
          writing.push(claim.append(events));
          await writing.at(-1);
        },
        async release() {
          if (!self.isDead && claims.delete(claim)) await claim.release();
        },
      };
    },
    read: (...args) => store.read(...args),
    list: () => store.list(),
    delete: (session) => store.delete(session),
  };
  return self;
}
