// The SDK does discovery, registration, PKCE and refreshing. This gives it a place for tokens and a way to the browser.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  type AuthProvider,
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { httpFetch } from "../../values/http.ts";
import { untilAborted } from "../../values/signal.ts";
import type { Account, Grant } from "./account.ts";
import type { Remote } from "./options.ts";

type Leg = { state?: string; verifier?: string; address?: URL };

/** Works on `grant` and `leg` in memory. The caller decides what is kept. */
function providerOf({ oauth = {} }: Remote, grant: Grant, leg: Leg): OAuthClientProvider {
  const { clientId, clientSecret } = oauth;
  if (clientId) grant.client ??= { client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) };
  return {
    redirectUrl: grant.redirectUrl,
    clientMetadata: {
      client_name: "Lacuna",
      redirect_uris: [grant.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    sdkLogger: {},
    state: () => leg.state ?? "",
    clientInformation: () => grant.client,
    saveClientInformation: (client) => void Object.assign(grant, { client }),
    tokens: () => grant.tokens,
    saveTokens: (tokens) => void Object.assign(grant, { tokens }),
    discoveryState: () => grant.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(grant, { discovery }),
    codeVerifier: () => leg.verifier ?? "",
    saveCodeVerifier: (verifier) => void Object.assign(leg, { verifier }),
    redirectToAuthorization: (address) => void Object.assign(leg, { address }),
  };
}

/** The server's own `headers` are left out, since the authorisation server may be another party. */
function fetcher(signal: AbortSignal): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return (url, init) => httpFetch(url, { ...init, signal });
}

/** Sends the stored token, and refreshes it when it is refused. It never asks the user. */
export function bearer(server: Remote, account: Account): AuthProvider {
  let sent: string | undefined;
  return {
    token: async () => (sent = account.read()?.tokens?.access_token),
    async onUnauthorized() {
      const refused = sent;
      if (!account.read()) throw new UnauthorizedError();
      await account.exclusive(async () => {
        const grant = account.read();
        if (grant?.tokens?.access_token !== refused) return;
        if (!grant?.tokens?.refresh_token) throw new UnauthorizedError();
        const options = { serverUrl: server.url, fetchFn: fetcher(AbortSignal.timeout(30_000)) };
        const outcome = await auth(providerOf(server, grant, {}), options).catch((cause: unknown) => cause);
        if (outcome !== "AUTHORIZED") throw new UnauthorizedError();
        await account.write(grant);
      });
    },
  };
}

/** `show` is given a short address on this machine, which leads to the authorisation server's page. */
export async function signIn(
  server: Remote,
  account: Account,
  show: (address: string) => unknown,
  signal: AbortSignal,
): Promise<void> {
  const { callbackPort, scopes } = server.oauth ?? {};
  const leg: Leg = { state: crypto.randomUUID() };
  const start = `/${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}`;
  const listener = createServer((request, response) => {
    const url = URL.parse(request.url ?? "", "http://localhost");
    if (url?.pathname === start && leg.address) response.writeHead(302, { location: leg.address.href }).end();
    else if (url?.pathname !== "/callback" || url.searchParams.get("state") !== leg.state)
      response.writeHead(404).end();
    else response.end("You can close this page, and go back to Lacuna.", () => listener.emit("back", url.searchParams));
  });
  try {
    await once(listener.listen(callbackPort ?? 0, "127.0.0.1"), "listening");
    // Clients that were registered by hand name `localhost`.
    const origin = `http://${callbackPort ? "localhost" : "127.0.0.1"}:${(listener.address() as AddressInfo).port}`;
    const grant: Grant = { redirectUrl: `${origin}/callback` };
    const provider = providerOf(server, grant, leg);
    const { resourceMetadataUrl, scope: asked } = await challengeOf(server, signal);
    const scope = scopes?.join(" ") || asked;
    const options = {
      ...{ serverUrl: server.url, fetchFn: fetcher(signal) },
      ...(resourceMetadataUrl && { resourceMetadataUrl }),
      ...(scope && { scope }),
    };
    await auth(provider, options);
    account.note(grant);
    if (!/^https?:$/.test(leg.address?.protocol ?? "")) throw new Error("its sign-in page is no web address");
    const [[answer]] = await untilAborted(Promise.all([once(listener, "back"), show(origin + start)]), signal);
    const { code, iss, error = "no code was sent" } = Object.fromEntries(answer as URLSearchParams);
    if (!code) throw new Error(error);
    await auth(provider, { ...options, authorizationCode: code, ...(iss && { iss }) });
    await account.write(grant);
  } finally {
    listener.close().closeAllConnections();
  }
}

/** A server says where to sign in by refusing a request. */
async function challengeOf(
  server: Remote,
  signal: AbortSignal,
): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const headers = {
    ...server.headers,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const ping = server.type !== "sse" && { method: "POST", body: '{"jsonrpc":"2.0","id":0,"method":"ping"}' };
  const response = await httpFetch(server.url, { ...ping, headers, signal, redirect: "manual" });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}
