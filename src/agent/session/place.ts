// Which session an agent logs to: its own or, as a subagent, its caller's.
import type { Store } from "../../log/store.ts";
import { LacunaError } from "../../values/errors.ts";
import { isCollection, isObject, itemsOf, kindOf, visibleEntries } from "../../values/walk.ts";
import type { Fields } from "./fields.ts";
import { newId, type Place, Session } from "./session.ts";

interface Address {
  store?: string | Store | undefined;
  session?: string | undefined;
}

/** A list with no agent among so many items is taken to have none. */
const searchedItems = 100;

const ofAgents = new WeakMap<object, Home>();

const named = new WeakSet<Session>();

/** Whether the developer named the session, and so will come back to it. */
export function isNamed(session: Session): boolean {
  return named.has(session);
}

/** An agent's home, or undefined for any other value. */
export function homeOf(value: unknown): Home | undefined {
  return ofAgents.get(value as object);
}

/** An agent's own session, and the place where it last ran. */
export class Home {
  readonly fields: Fields;
  readonly #given: Address;
  readonly #inForce: () => Address;
  #own: Session | undefined;
  #last: Place | undefined;

  /** `given` is what the agent's options name. `inForce` is asked when the session opens, and may override them. */
  constructor(fields: Fields, given: Address, inForce: () => Address) {
    this.fields = fields;
    this.#given = given;
    this.#inForce = inForce;
    ofAgents.set(fields.agent, this);
  }

  /** Undefined until it is needed, which for a subagent may be never. */
  get ownSession(): Session | undefined {
    return this.#own;
  }

  /** Undefined before the first call. */
  get lastPlace(): Place | undefined {
    return this.#last;
  }

  /** Where to log what happens outside any call. */
  get place(): Place {
    return this.#last ?? this.#ownPlace();
  }

  ranAt(place: Place): void {
    this.#last = place;
  }

  /** Where the agent logs when `caller` uses it. `callId` names it if it is on none of the caller's fields. */
  placeUnder(caller: Place | undefined, callId = ""): Place {
    const { fields } = this;
    if (caller?.fields === fields) return caller;
    const { store, session: name } = this.#given;
    if (!caller || (store && !caller.session.log.stored) || (name && name !== caller.session.log.name)) {
      return this.#ownPlace();
    }
    return caller.session.place(fields, () => {
      const field = agentsOn(caller.fields).find(([, value]) => value === fields.agent)?.[0];
      return `${caller.path}/${field ?? `${fields.agent.constructor.name}#${callId}`}`;
    });
  }

  #ownPlace(): Place {
    this.#own ??= this.#open();
    return this.#own.place(this.fields, () => "");
  }

  #open(): Session {
    const { store, session } = this.#inForce();
    const { name } = this.fields.agent.constructor;
    if (store && session === undefined) {
      throw new LacunaError(
        "invalid",
        `${name} has a store but no session. Pass one name for each conversation or piece of work, as in new ${name}({ store, session: customerId }). A session that was stored under the class's name is reached with session: "${name}".`,
      );
    }
    // Under LACUNA_STORE no one chose to share state, so agents of one class must not meet in one session.
    const opened = new Session((store ?? process.env.LACUNA_STORE) || undefined, session ?? `${name}-${newId()}`);
    if (session !== undefined && session === this.#given.session) named.add(opened);
    return opened;
  }
}

/** The agents on fields, hidden ones too, and those in a list, a map or a record there, as `workers[0]`. */
function agentsOn(fields: Fields): [string, unknown][] {
  const all = fields.all();
  const listed = all.flatMap(([field, value]): [string, unknown][] => {
    const kind = isObject(value) ? kindOf(value) : undefined;
    const first = (most: number): [unknown, unknown][] =>
      isCollection(kind) ? itemsOf(value as object, kind, most) : [];
    const entries = kind === "object" ? visibleEntries(value as object, () => undefined) : first(searchedItems);
    if (!entries.some(([, item]) => homeOf(item))) return [];
    return (kind === "object" ? entries : first(Infinity)).map(([key, item], at) => [
      `${field}[${isObject(key) ? at : encodeURIComponent(String(key))}]`,
      item,
    ]);
  });
  return [...all, ...listed].filter(([, value]) => homeOf(value));
}

/** An agent and the subagents on its fields that log to its session. */
export function withSubagents(place: Place, found: Place[] = []): Place[] {
  if (found.some(({ fields }) => fields === place.fields)) return found;
  found.push(place);
  for (const [, value] of agentsOn(place.fields)) {
    const below = homeOf(value)?.placeUnder(place);
    if (below?.session !== place.session) continue;
    below.fields.borrowContract(place.fields);
    withSubagents(below, found);
  }
  return found;
}

/** The agent at a path of fields, hidden ones too. */
export function placeAt(top: Place, path: string): Place | undefined {
  let place: Place | undefined = top;
  for (const field of path.slice(top.path.length).split("/").slice(1)) {
    place = homeOf(agentsOn(place.fields).find(([name]) => name === field)?.[1])?.placeUnder(place);
    if (!place) return undefined;
  }
  return place.path === path ? place : undefined;
}
