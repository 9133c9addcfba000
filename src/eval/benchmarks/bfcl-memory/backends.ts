// The three official memories, with their limits. Their tools are described in the data.

type Action = (args: Record<string, unknown>) => unknown;

export interface Backend {
  /** What the agent is told of the memory at the start of each conversation. */
  shown(): string;
  actions: Record<string, Action>;
}

function text(args: Record<string, unknown>, name: string): string {
  if (args[name] === undefined) throw new Error(`${name} is missing.`);
  return typeof args[name] === "string" ? args[name] : JSON.stringify(args[name]);
}

function fitting(value: string, chars: number): string {
  if ([...value].length > chars) throw new Error(`That would be over ${chars} characters. Shorten it.`);
  return value;
}

/** The best `count` entries by BM25+, each after its score. */
function ranked<T>(query: string, entries: T[], textOf: (entry: T) => string, count: unknown): [number, T][] {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const texts = entries.map((entry) => wordsOf(textOf(entry)));
  const meanLength = texts.flat().length / texts.length;
  const rarities = wordsOf(query).flatMap((word) => {
    const holders = texts.filter((words) => words.includes(word)).length;
    return holders > 0 ? [{ word, rarity: Math.log((texts.length + 1) / holders) }] : [];
  });
  const scoreOf = (words: string[] = []): number =>
    rarities.reduce((sum, { word, rarity }) => {
      const times = words.filter((one) => one === word).length;
      return sum + rarity * (1 + (2.5 * times) / (times + 1.5 * (0.25 + (0.75 * words.length) / meanLength)));
    }, 0);
  const scored = entries.map((entry, at): [number, T] => [scoreOf(texts[at]), entry]);
  return scored.sort((a, b) => b[0] - a[0]).slice(0, Number(count ?? 5));
}

class BoundedMemory extends Map<string, string> {
  readonly #entries: number;
  readonly #chars: number;

  constructor(entries: number, chars: number) {
    super();
    this.#entries = entries;
    this.#chars = chars;
  }

  /** Gives the key back, if it is there. */
  known(key: string): string {
    if (!this.has(key)) throw new Error(`There is no entry ${key}.`);
    return key;
  }

  put(key: string, value: string): object {
    if (!this.has(key) && this.size >= this.#entries) throw new Error("This memory is full. Remove an entry first.");
    this.set(key, fitting(value, this.#chars));
    return { status: "Saved." };
  }

  remove(key: string): object {
    this.delete(this.known(key));
    return { status: "Removed." };
  }

  empty(): object {
    this.clear();
    return { status: "Cleared." };
  }
}

function keyed(memory: BoundedMemory): Record<string, Action> {
  return {
    add(args) {
      const key = text(args, "key");
      if (!/^[a-z]+(_[a-z0-9]+)*$/.test(key)) throw new Error("A key must be in snake_case.");
      if (memory.has(key)) throw new Error(`There is already an entry ${key}.`);
      return memory.put(key, text(args, "value"));
    },
    replace: (args) => memory.put(memory.known(text(args, "key")), text(args, "value")),
    remove: (args) => memory.remove(text(args, "key")),
    clear: () => memory.empty(),
    retrieve: (args) => ({ value: memory.get(memory.known(text(args, "key"))) }),
    retrieve_all: () => Object.fromEntries(memory),
    list_keys: () => ({ keys: [...memory.keys()] }),
    key_search: (args) => ({ ranked_results: ranked(text(args, "query"), [...memory.keys()], String, args.k) }),
  };
}

function numbered(memory: BoundedMemory): Record<string, Action> {
  let next = 0;
  const entries = (): { id: number; text: string }[] => [...memory].map(([id, text]) => ({ id: Number(id), text }));
  return {
    add(args) {
      memory.put(String(next), text(args, "text"));
      return { id: next++ };
    },
    update: (args) => memory.put(memory.known(text(args, "vec_id")), text(args, "new_text")),
    remove: (args) => memory.remove(text(args, "vec_id")),
    clear: () => memory.empty(),
    retrieve(args) {
      const found = ranked(text(args, "query"), entries(), (entry) => entry.text, args.top_k);
      return { result: found.map(([similarity_score, entry]) => ({ ...entry, similarity_score })) };
    },
    retrieve_all: () => ({ result: entries() }),
  };
}

function coreAndArchive(actionsOf: (memory: BoundedMemory) => Record<string, Action>): Backend {
  const memories = { core: new BoundedMemory(7, 300), archival: new BoundedMemory(50, 2000) };
  const actions = Object.entries(memories).flatMap(([kind, memory]) =>
    Object.entries(actionsOf(memory)).map(([name, action]) => [`${kind}_memory_${name}`, action]),
  );
  return {
    shown: () =>
      `Archival memory is large, and you see it only through its tools. Core memory is small, and now holds:\n${JSON.stringify(Object.fromEntries(memories.core), null, 1)}`,
    actions: Object.fromEntries(actions),
  };
}

function summary(): Backend {
  let held = "";
  const save = (value: string): object => {
    held = fitting(value, 10_000);
    return { status: "Saved." };
  };
  return {
    shown: () => `Your memory now holds:\n${held || "nothing"}`,
    actions: {
      memory_append: (args) => save(held + text(args, "text")),
      memory_update: (args) => save(text(args, "text")),
      memory_clear: () => save(""),
      memory_retrieve: () => ({ memory_content: held }),
      memory_replace(args) {
        if (!held.includes(text(args, "old_text"))) throw new Error("The memory does not hold old_text.");
        return save(held.replaceAll(text(args, "old_text"), () => text(args, "new_text")));
      },
    },
  };
}

export const backends = {
  kv: (): Backend => coreAndArchive(keyed),
  vector: (): Backend => coreAndArchive(numbered),
  rec_sum: summary,
};
