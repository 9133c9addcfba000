import type { Data } from "../../data/data.ts";
import { type Operation, oneOf, operation } from "../simulation/operations.ts";

export type Row = Readonly<Record<string, string>>;

/** Each table's file and columns. The first column is the id. */
export const tables = {
  event: ["calendar_events.csv", "event_id event_name participant_email event_start duration"],
  email: ["emails.csv", "email_id inbox/outbox sender/recipient subject sent_datetime body"],
  task: ["project_tasks.csv", "task_id task_name assigned_to_email list_name due_date board"],
  customer: [
    "customer_relationship_manager_data.csv",
    "customer_id assigned_to_email customer_name customer_email customer_phone last_contact_date product_interest status follow_up_by notes",
  ],
  visit: [
    "analytics_data.csv",
    "visitor_id date_of_visit page_views session_duration_seconds traffic_source user_engaged",
  ],
} as const;

type Table = keyof typeof tables;

/** A change replaces a table and never edits it, so a shallow copy is an attempt's own. */
export type Office = Record<Table | "plot", readonly Row[]>;

export const now = "2023-11-30 00:00:00";
const columnsOf = (table: Table): string[] => tables[table][1].split(" ");

export async function loadOffice(data: Data, folders: string[]): Promise<Office> {
  const office: Partial<Office> = { plot: [] };
  for (const table of Object.keys(tables) as Table[]) {
    const rows: Row[] = [];
    const names = folders.map((folder) => `${folder}/${tables[table][0]}`);
    for await (const [row] of data.records<Row>(names, { required: columnsOf(table) })) rows.push(row);
    office[table] = rows;
  }
  return office as Office;
}

export function find(office: Office, table: Table, id: string | undefined): Row {
  const row = office[table].find((row) => row[`${table}_id`] === id);
  if (!row) throw new Error(`There is no ${table} with the id ${id}.`);
  return row;
}

/** Gives the new row's id. */
export function add(office: Office, table: Table, row: Row): string {
  const last = office[table].reduce((most, row) => Math.max(most, Number(row[`${table}_id`]) || 0), 0);
  const id = String(last + 1).padStart(8, "0");
  office[table] = [...office[table], { [`${table}_id`]: id, ...row }];
  return id;
}

const idOf = (table: Table): Record<string, string> => ({ [`${table}_id`]: `The ${table}'s id, of eight digits.` });

export function getter(table: Table): Operation<Office> {
  const parameters: Record<string, string> = { ...idOf(table), field: `One of: ${columnsOf(table).join(", ")}.` };
  return operation(`Gives one field of one ${table}.`, parameters, (office, { field = "", ...id }) => {
    oneOf("field", field, columnsOf(table));
    return { [field]: find(office, table, id[`${table}_id`])[field] };
  });
}

export function deleter(table: Table): Operation<Office> {
  return operation(`Deletes one ${table}.`, idOf(table), (office, id) => {
    const gone = find(office, table, id[`${table}_id`]);
    office[table] = office[table].filter((row) => row !== gone);
    return "Deleted.";
  });
}

/** `check` throws for a change that is not allowed. */
export function updater(table: Table, hint: string, check?: (change: Row, office: Office) => void): Operation<Office> {
  const field = `One of: ${columnsOf(table).slice(1).join(", ")}.`;
  const parameters: Record<string, string> = { ...idOf(table), field, new_value: `The field's new value. ${hint}` };
  return operation(
    `Changes one field of one ${table}.`,
    parameters,
    (office, { field = "", new_value = "", ...id }) => {
      oneOf("field", field, columnsOf(table));
      check?.({ [field]: new_value }, office);
      const old = find(office, table, id[`${table}_id`]);
      office[table] = office[table].map((row) => (row === old ? { ...row, [field]: new_value } : row));
      return "Updated.";
    },
  );
}

export const contains = (text: string | undefined, part: string): boolean =>
  (text ?? "").toLowerCase().includes(part.toLowerCase());

/** Both ends count, and an empty one is open. A date alone is the start of its day. */
export function within(time: string | undefined, from: string, to: string): boolean {
  const instant = (text: string): number => {
    const parsed = Date.parse(
      `${text
        .trim()
        .replace(" ", "T")
        .replace(/^[\d-]+$/, "$&T00:00")
        .replace(/Z$/, "")}Z`,
    );
    if (Number.isNaN(parsed) && text !== time) throw new Error(`Write ${text} as YYYY-MM-DD or YYYY-MM-DD HH:MM:SS.`);
    return parsed;
  };
  return (!from || instant(time ?? "") >= instant(from)) && (!to || instant(time ?? "") <= instant(to));
}

const exactCase = ["status", "list_name", "board"];

function canonical(row: Row): string {
  const cells = Object.entries(row).map(([key, cell]) => [key, exactCase.includes(key) ? cell : cell.toLowerCase()]);
  return JSON.stringify(cells.filter(([, cell]) => cell).sort());
}

/** The tables that differ. The order of rows counts, as it does in the official rule. */
export function differences(a: Office, b: Office): string[] {
  return (Object.keys(a) as (keyof Office)[]).filter(
    (table) =>
      a[table].length !== b[table].length ||
      a[table].some((row, at) => row !== b[table][at] && canonical(row) !== canonical(b[table][at] ?? {})),
  );
}
