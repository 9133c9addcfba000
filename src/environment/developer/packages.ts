// Where package managers keep their caches, certificates and settings.
import { accessSync, constants, existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { holdsPathToken, withoutCredentials } from "../addresses.ts";
import { cleaned, isCredential } from "./credentials.ts";

export interface PackageLoan {
  env: Record<string, string>;
  /** What commands find in place of each settings file. */
  files: [path: string, text: string][];
  /** The same for the project's own files that hold a credential. */
  secrets: [path: string, text: string][];
  caches: string[];
  readable: string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const certificates = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH))$/;
const managers =
  /^(P?NPM_CONFIG|PNPM|YARN|COREPACK|PIP|UV|POETRY|CARGO|RUSTUP)_(.*_)?(REGISTRY|SERVER|INDEX|URL|LINKS|HOSTS?|CERTS?|CAFILE|CAINFO|CA_FILE_PATH|SSL|TLS|CACHE|(CACHE|STORE|GLOBAL|PYTHON_INSTALL)_(DIR|FOLDER)|HOME|USERCONFIG|GLOBALCONFIG|CONFIG_FILE|TIMEOUT|OFFLINE|PROTOCOL|VERSION_CHECK|TOOLCHAIN|AUTO_INSTALL|PYTHON|LATEST|STRICT)$/;
const others = words(`GOPATH GOMODCACHE GOCACHE GOENV GOFLAGS GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOINSECURE
  GOTOOLCHAIN CGO_ENABLED RUSTFLAGS VIRTUAL_ENV PYENV_VERSION XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME TZ`);

/** These caches record the addresses that they were filled from, with any token that is in their paths. */
const recorders = [
  { settings: /npm|yarn|corepack/i, caches: /\/(\.npm\/\w+|yarn|pnpm|\.yarn\/berry|install\/cache)$/ },
  { settings: /pip|uv|poetry/i, caches: /\/(pip|uv|pypoetry\/cache)$/ },
  { settings: /cargo/i, caches: /\/(registry|git)$/ },
];

export const configHome = (): string => process.env.XDG_CONFIG_HOME || join(homedir(), ".config");

/** `root` is the top of the repository. The host's proxies serve only where the network is the host's. */
export async function packageLoan(workspace: string, root: string, isOpen: boolean): Promise<PackageLoan> {
  const isLent = (name: string): boolean =>
    certificates.test(name) ||
    managers.test(name) ||
    others.includes(name) ||
    (isOpen && /^(HTTPS?|NO)_PROXY$/.test(name));
  const variables = Object.entries(process.env as Record<string, string>)
    .filter(
      ([name]) =>
        /^\w+$/.test(name) && isLent(name.toUpperCase()) && !isCredential(name.replace("_CLIENT_", ".client")),
    )
    .map(([name, value]): [string, string] => [name, withoutCredentials(value)]);
  const env = Object.fromEntries(variables);
  const named = (pattern: RegExp): string[] => variables.filter(([name]) => pattern.test(name)).map(([, path]) => path);

  const home = homedir();
  const cache = env.XDG_CACHE_HOME || join(home, ".cache");
  const data = env.XDG_DATA_HOME || join(home, ".local/share");
  const cargo = env.CARGO_HOME || join(home, ".cargo");
  const under = (folder: string, names: string): string[] => words(names).map((name) => join(folder, name));
  const own = [
    ...under("/etc", "npmrc pip.conf xdg/pip/pip.conf uv/uv.toml"),
    join(process.execPath, "../../etc/npmrc"),
    ...under(home, ".npmrc .yarnrc .yarnrc.yml .pip/pip.conf"),
    ...under(configHome(), "pnpm/rc pip/pip.conf uv/uv.toml go/env"),
    ...under(cargo, "config config.toml"),
    ...named(/CONFIG(_FILE)?$|^GOENV$/i),
  ];
  const drops = (name: string): boolean => isCredential(name) || (!isOpen && /^(https?[-_]?)?proxy$/i.test(name));
  const files = new Map<string, string>();
  for (const path of own.filter(isFile)) {
    // A file that does not parse is of no use to its own program either.
    files.set(path, await cleaned(path, readFileSync(path, "utf8"), drops).catch(() => ""));
  }

  // Only the user's own files may name a host path, since commands can write the project's.
  const settings = [...files.values()].flatMap((text) => [
    ...text.matchAll(/^\s*([\w-]+)\s*[=: ]\s*["']?([~/][^"'\n]*)/gm),
  ]);
  const paths = (pattern: RegExp): string[] =>
    [...variables, ...settings.map(([, name = "", path = ""]) => [name, path.trim()])]
      .flatMap(([name = "", path = ""]) => (pattern.test(name.replace(/[-_]/g, "")) ? path.replace(/^~/, home) : []))
      .filter(isAbsolute);
  const stores = [
    ...paths(/storedir$/i),
    ...under(env.PNPM_HOME || join(data, "pnpm"), "store"),
    join(data, "pnpm/store"),
  ];
  // Unable to link across mounts, pnpm would start a store in the project, and ask to install everything again.
  const store = stores.find(existsSync) ?? stores[0];
  const rc = join(configHome(), "pnpm/rc");
  files.set(rc, `store-dir=${store}\n${files.get(rc) ?? ""}`);

  const secrets: PackageLoan["secrets"] = [];
  for (const path of [...new Set([root, workspace])].flatMap((folder) => under(folder, ".npmrc .yarnrc.yml"))) {
    const text = lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
    if (
      /(_auth\w*|_password|npmAuth(Token|Ident))\s*[=:]\s*["']?[^\s"'$]|:\/\/[^\s/$]+:[^\s/$]+@/.test(text) ||
      holdsPathToken(text)
    )
      secrets.push([path, await cleaned(path, text, isCredential).catch(() => "")]);
  }
  const tokenHolders = [...variables, ...files, ...secrets].filter(([, text]) => text.includes("/withheld"));
  const tainted = recorders.filter(({ settings }) => tokenHolders.some(([name]) => settings.test(name)));

  const trusted = paths(/(certs?|cert(file|dir)|ca(file|filepath|info|path|bundle))$/i);
  return {
    env: { pnpm_config_store_dir: store ?? "", ...env },
    files: [...files],
    secrets,
    caches: [
      ...under(
        cache,
        "pip uv yarn pnpm node/corepack node-gyp go-build pre-commit pypoetry/cache pypoetry/virtualenvs ms-playwright",
      ),
      ...under(
        home,
        ".npm/_cacache .npm/_npx .yarn/berry .bun/install/cache .m2/repository .gradle/caches .gradle/wrapper",
      ),
      ...under(cargo, "registry git"),
      ...under((env.GOPATH || join(home, "go")).split(":")[0] ?? "", "pkg/mod pkg/sumdb"),
      ...stores.flatMap((folder) => [folder, join(folder, "../.tools")]),
      ...paths(tainted.length > 0 ? /^go(mod)?cache$/i : /(cache(dir|folder)?|globalfolder|corepackhome)$/i),
    ].filter((path) => !tainted.some(({ caches }) => caches.test(path))),
    readable: [
      ...trusted.filter((path) => !isFile(path) || !readFileSync(path, "latin1").includes("PRIVATE KEY")),
      ...paths(/(findlinks|pythoninstalldir|virtualenv)$/i),
      ...under(data, "uv/python uv/tools pipx/venvs"),
    ],
  };
}

function isFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
