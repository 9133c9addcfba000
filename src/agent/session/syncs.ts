import type { Ledger } from "../../log/ledger.ts";
import { FieldSync } from "./field-sync.ts";
import type { Fields } from "./fields.ts";
import { isNamed } from "./place.ts";
import type { Place, Session } from "./session.ts";

const syncs = new WeakMap<Session, WeakMap<Fields, { sync: FieldSync; ledger: Ledger }>>();

/** Undefined until the session has been opened for this agent. */
export function openedSync({ fields, session }: Place): FieldSync | undefined {
  const known = syncs.get(session)?.get(fields);
  if (known && known.ledger !== session.ledger) {
    // The session was read again, after a failed write or a deletion, so the store says what is saved.
    known.ledger = session.ledger;
    known.sync.startOver();
  }
  return known?.sync;
}

export function syncOf(place: Place): FieldSync {
  const { fields, session, path } = place;
  let sync = openedSync(place);
  if (!sync) {
    // An agent that is on no field lasts for one call, and only that call can find it again.
    sync = new FieldSync(fields, isNamed(session) && !path.includes("#"));
    syncs.set(session, (syncs.get(session) ?? new WeakMap()).set(fields, { sync, ledger: session.ledger }));
  }
  return sync;
}
