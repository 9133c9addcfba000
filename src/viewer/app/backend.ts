import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../values/errors.ts";
import type { Query, Reads, Writes } from "../api.ts";
import { exported, readExported } from "./exported.ts";
import { recall, remember } from "./remembered.ts";
import { current, encode } from "./route.ts";

/** Moves the token out of the address, so that a copied link does not carry it. */
export function takeToken(): void {
  const { token, ...route }: Query & { token?: string } = current();
  if (token === undefined) return;
  remember("token", token);
  history.replaceState(null, "", `#${encode(route)}`);
}

async function ask<T>(name: string, query: Query, options: RequestInit): Promise<T> {
  const response = await fetch(`api/${name}?${encode(query)}`, options).catch(() => {
    throw new Error("The viewer's server does not answer. Is lacuna view still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export async function read<Name extends keyof Reads>(
  name: Name,
  query: Query,
  signal: AbortSignal,
): Promise<Reads[Name]> {
  return exported ? readExported(name, query) : ask(name, query, { signal });
}

export function write<Name extends keyof Writes>(
  name: Name,
  query: Query,
  body: Writes[Name]["body"],
): Promise<Writes[Name]["answer"]> {
  const headers = { authorization: `Bearer ${recall("token")}`, "content-type": "application/json" };
  return ask(name, query, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Waits, and longer while the tab is hidden. */
export async function rest(milliseconds: number): Promise<void> {
  if (milliseconds > 0) await new Promise((resolve) => setTimeout(resolve, milliseconds));
  if (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

export interface Loaded<T> {
  data?: T | undefined;
  error?: string | undefined;
}

/** Loads when `key` changes, and again every few seconds for as long as `again` holds or loading fails. */
export function useLoaded<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  again?: (data: T) => boolean,
): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const latest = useRef(again);
  latest.current = again;
  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    void (async () => {
      let data: T | undefined;
      while (!signal.aborted) {
        let error: string | undefined;
        try {
          data = await load(signal);
        } catch (failure) {
          error = messageOf(failure);
        }
        if (signal.aborted) return;
        setState({ key, data, error });
        if (exported || !(error || latest.current?.(data as T))) return;
        await rest(2000);
      }
    })();
    return () => controller.abort();
  }, [key]);
  return state.key === key ? state : {};
}

export function useRead<Name extends keyof Reads>(
  name: Name,
  query: Query,
  again?: (data: Reads[Name]) => boolean,
): Loaded<Reads[Name]> {
  return useLoaded(`${name}?${encode(query)}`, (signal) => read(name, query, signal), again);
}
