import type { Pool, PoolClient } from "pg";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { missingPeer } from "../../values/peer.ts";
import { newerFormat } from "../sqlite.ts";

/** One of them holds the process's claims. */
const maxConnections = 5;
const migrationLock = 0x4c636e53;

/** The URL without its user, password and parameters. */
function safeName(url: string): string {
  const parsed = URL.parse(url);
  // An unescaped / ? or # in a password moves the start of it into the host, and leaves the @ further on.
  if (!parsed || /@/.test(parsed.pathname + parsed.search + parsed.hash)) return "at the given postgres:// URL";
  return `postgres://${parsed.host}${parsed.pathname}`;
}

/** A PostgreSQL database: a few connections that keep no process alive, clear errors, and migrations. */
export class Server {
  readonly name: string;
  readonly #pool: Pool;

  private constructor(name: string, pool: Pool) {
    this.name = name;
    this.#pool = pool;
  }

  static async at(url: string): Promise<Server> {
    const { default: pg } = await import("pg").catch(missingPeer("pg", "A postgres:// store"));
    // Given to the pool, the timeout would also fail queries that only wait for their turn.
    class Client extends pg.Client {
      constructor() {
        super({
          connectionString: url,
          connectionTimeoutMillis: 15_000,
          keepAlive: true,
          keepAliveInitialDelayMillis: 10_000,
          fallback_application_name: "lacuna",
        });
        // Whoever uses a broken connection hears of it; without a listener it would end the process.
        this.on("error", () => {});
      }
    }
    const pool = new pg.Pool({ Client, max: maxConnections, allowExitOnIdle: true });
    pool.on("error", () => {});
    return new Server(safeName(url), pool);
  }

  async connect(): Promise<PoolClient> {
    try {
      return await this.#pool.connect();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  async query<Row>(sql: string, values?: unknown[], client: Pool | PoolClient = this.#pool): Promise<Row[]> {
    try {
      return (await client.query(sql, values)).rows;
    } catch (error) {
      throw this.#explain(error);
    }
  }

  /** Runs all pending migrations or none. An up-to-date database is only read, so it needs no right to make tables. */
  async migrate(migrations: readonly string[]): Promise<void> {
    if ((await this.#version(migrations.length, this.#pool)) === migrations.length) return;
    const client = await this.connect();
    try {
      // Locking before BEGIN lets the transaction see the tables of whoever had the lock before.
      await this.query("SELECT pg_advisory_lock($1)", [migrationLock], client);
      const from = await this.#version(migrations.length, client);
      const start = "CREATE TABLE lacuna_format (version integer NOT NULL); INSERT INTO lacuna_format VALUES (0)";
      const end = `UPDATE lacuna_format SET version = ${migrations.length}`;
      const scripts = ["BEGIN", ...(from === 0 ? [start] : []), ...migrations.slice(from), end, "COMMIT"];
      await this.query(scripts.join(";\n"), undefined, client);
    } finally {
      // Closing the connection drops the lock, and the transaction if it failed.
      client.release(true);
    }
  }

  /** Throws unless the tables are there. Every version so far is read alike. Changes nothing. */
  async check(migrations: readonly string[]): Promise<void> {
    if ((await this.#version(migrations.length, this.#pool)) > 0) return;
    const advice = "Check the URL, or run an agent with this store first.";
    throw new LacunaError("invalid", `The session store ${this.name} is empty. ${advice}`);
  }

  async #version(known: number, client: Pool | PoolClient): Promise<number> {
    const exists = await this.query("SELECT 1 WHERE to_regclass('lacuna_format') IS NOT NULL", undefined, client);
    if (exists.length === 0) return 0;
    const [row] = await this.query<{ version: number }>("SELECT version FROM lacuna_format", undefined, client);
    const version = row?.version ?? 0;
    if (version > known) throw newerFormat(`The session store ${this.name}`, version, known);
    return version;
  }

  /** Keeps no `cause`: the driver's errors can carry the URL, or the whole client. */
  #explain(error: unknown): LacunaError {
    const state = String((error as { code?: unknown }).code);
    const fromServer = (error as { severity?: unknown }).severity !== undefined;
    const why = fromServer || !/^E[A-Z_]+$/.test(state) ? messageOf(error) : state;
    const what = `The session store ${this.name}`;
    if (/^(42P07|42P01|42703)$/.test(state)) {
      const advice = "Its lacuna_ tables are damaged or another program's. Choose another database or schema.";
      return new LacunaError("invalid", `${what} cannot be used (${why}). ${advice}`);
    }
    if (fromServer && /^5[34]/.test(state)) {
      const message = `${what} is out of resources (${why}). What it held is intact. Free some and try again.`;
      return new LacunaError("limit", message, { retryable: true });
    }
    if (fromServer ? !/^(08|40|55|57)/.test(state) : error instanceof TypeError || error instanceof URIError) {
      return new LacunaError("invalid", `${what} cannot be used (${why}). Check the URL and the user's rights.`);
    }
    const message = `${what} could not be reached (${why}). Check the URL and the server, and try again.`;
    return new LacunaError("busy", message, { retryable: true });
  }
}
