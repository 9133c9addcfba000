import { execFileSync } from "node:child_process";
import { existsSync, linkSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { sandbox } from "../sandbox.ts";

const canary = "canary0123456789";
let home: string;

function put(folder: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const host = (cwd: string, script: string) => execFileSync("bash", ["-ec", script], { cwd, encoding: "utf8" });

function open(workspace: string, developer = true) {
  const box = sandbox({ workspace, developer });
  onTestFinished(async () => void (await box[Symbol.asyncDispose]()));
  return { box, run: async (script: string) => (await box.exec(`exec 2>&1; ${script}`)).stdout };
}

function repository() {
  const root = put(tempDir(), {
    top: "top\n",
    ".env.test": "API_KEY=not-a-real-one\n",
    "packages/p/a": "a\n",
    ".gitignore": ".env\n",
    ".env": `API_KEY=${canary}\n`,
  });
  host(root, "git init -q; git add -A; git commit -qm first");
  return root;
}

beforeEach(() => {
  home = put(tempDir(), {
    ".gitconfig": `[user]\nname = Ada\n[include]\npath = more\n[alias]\nlast = log -1 --format=\\"%an %ae %s\\"\n[http]\nextraHeader = Bearer ${canary}\n[url "https://${canary}@git.test/"]\ninsteadOf = https://git.test/\n`,
    more: "[user]\nemail = ada@example.test\n",
    ".config/git/ignore": "*.scratch\n",
  });
  for (const name of Object.keys(process.env))
    if (/^(npm_config_|XDG_|GIT_|CARGO_HOME|GO)/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", home);
});

afterEach(() => void vi.unstubAllEnvs());

test.each(["root", "subfolder", "worktree", "submodule"])("git commits as the user, in a %s", async (kind) => {
  const root = repository();
  const other = join(tempDir(), "tree");
  if (kind === "worktree") host(root, `git worktree add -q ${other}`);
  if (kind === "submodule") host(root, `git -c protocol.file.allow=always submodule add -q ${repository()} sub`);
  const folder = { root, subfolder: join(root, "packages/p"), worktree: other, submodule: join(root, "sub") }[kind]!;
  host(folder, `git config commit.gpgsign true; git remote add up https://me:${canary}@git.test/a`);
  const { run } = open(folder);
  expect(await run("touch b b.scratch; git add -A; git commit -qm second; git last; git status --short")).toBe(
    "Ada ada@example.test second\n",
  );
  expect(host(folder, "git show --name-only --format=%s")).toMatch(/^second\n\n(packages\/p\/)?b\n$/);

  const before = host(folder, "git config --list; git rev-parse --git-common-dir");
  const seen = await run(`git config --list; git remote -v; cat ${root}/.env; git config core.pager x
    hooks=$(git rev-parse --git-path hooks); own=$(git rev-parse --git-dir)
    mv $hooks $hooks.old; mkdir -p $hooks; touch $hooks/pre-push; echo /tmp > $own/commondir; echo x > .git`);
  expect(seen).toContain("https://git.test/a");
  expect(seen).not.toContain(canary);
  if (kind === "subfolder") host(folder, "rm .git");
  expect(host(folder, "git config --list; git rev-parse --git-common-dir")).toBe(before);
  expect(host(folder, "ls $(git rev-parse --git-path hooks)")).not.toMatch(/^pre-push$/m);
});

test.each(["root", "subfolder", "worktree", "plain"])("git works around covered files, in a %s", async (kind) => {
  const root = repository();
  const committed = { ".env.ci": "A=1\n", ".env.empty": "", ".env.coded": "A=1\n", ".npmrc": "fund=false\n" };
  put(root, { ...committed, ".gitattributes": ".env.coded filter=rot\n" });
  host(
    root,
    "for way in clean smudge; do git config filter.rot.$way 'tr A-Z N-ZA-M'; done; git add -A; git commit -qm b",
  );
  const top = kind === "worktree" ? join(tempDir(), "tree") : root;
  if (kind === "worktree") host(root, `git worktree add -q ${top}`);
  const secret = `API_KEY=${canary}\n`;
  const secrets = {
    ...Object.fromEntries([".env.ci", ".env.empty", ".env.coded", ".env.local [1]"].map((name) => [name, secret])),
    ...(kind !== "plain" && { ".npmrc": `//own.test/:_authToken=${canary}\n`, "packages/p/.env.local": secret }),
  };
  put(top, secrets);
  const before = host(top, "git status --short");
  const { run } = open(kind === "subfolder" ? join(top, "packages/p") : top, kind !== "plain");
  const git = "git -c user.name=Ada -c user.email=ada@example.test";
  const seen = await run(`set -e; echo b > b; git add -A; ${git} commit -qm c; echo c > b; ${git} commit -qam d
    git status --short; git diff HEAD; echo done; cd ${top}; set +e; cat .env* .npmrc packages/p/.env*; git log -p`);
  expect(seen).toMatch(/^done\n/);
  expect(seen).not.toContain(canary);
  expect(host(top, "git diff --name-only HEAD~2 HEAD")).toMatch(/^(packages\/p\/)?b\n$/);
  expect(host(top, "git status --short")).toBe(before);
  for (const [name, text] of Object.entries(secrets)) expect(readFileSync(join(top, name), "utf8")).toBe(text);
});

test("a blank cannot be committed by force, or for a file that git has only been told of", async () => {
  const root = put(repository(), { ".env.told": `API_KEY=${canary}\n` });
  host(root, "git add -N .env.told");
  await open(root).run("git add -f .env; git add .env.told; git commit -qam blank");
  expect(host(root, "git log --format=%s")).toBe("first\n");
});

test("a token in an address's path reaches no command, through settings or through a cache", async () => {
  const address = `https://npm.fury.io/${canary}/acme/`;
  put(home, {
    ".npmrc": `registry=${address}\n${address.slice(6)}:always-auth=true\n`,
    ".npm/_cacache/index": address,
    ".config/uv/uv.toml": `index-url = "https://conda.test/t/${canary}/main"\n`,
    ".cache/uv/index": address,
    ".cargo/registry/kept": "kept\n",
  });
  vi.stubEnv("PIP_INDEX_URL", `https://dl.cloudsmith.io/${canary}/acme/main/python/simple/`);
  const { run } = open(put(tempDir(), { ".npmrc": `@acme:registry=${address}\n` }));
  const seen = await run("env; cat .npmrc; find ~ -type f -exec cat {} +");
  expect(seen).not.toContain(canary);
  expect(seen).toContain("@acme:registry=https://npm.fury.io/withheld/acme/");
  expect(seen).toMatch(/^kept$/m);
});

test("the rest of a monorepo is read-only, and a .git file cannot name a stranger's repository", async () => {
  const root = repository();
  expect(await open(join(root, "packages/p")).run("cat ../../top; echo x > ../../top")).toMatch(/^top\n.*Read-only/);
  expect(await open(put(tempDir(), { ".git": `gitdir: ${root}/.git\n` })).run("git log")).toContain(
    "not a git repository",
  );
});

test("package managers have their settings, certificates and caches, but no credentials, and no write lasts", async () => {
  const caches = [
    ".npm/_cacache",
    ".cache/node/corepack",
    ".cache/pip",
    ".cache/uv",
    ".cache/yarn",
    ".local/share/pnpm/store",
    ".cargo/registry",
    "go/pkg/mod",
    "elsewhere",
  ];
  const settings = {
    ".npmrc": `registry=https://npm.test/\n//npm.test/:_authToken=${canary}\n; ${canary}\n@auth:registry=https://auth.test/\ncafile=~/ca.pem\n`,
    ".yarnrc": `registry "https://yarn.test/"\n"//yarn.test/:_authToken" "${canary}"\n`,
    ".yarnrc.yml": `npmScopes:\n  a: { npmRegistryServer: "https://berry.test", npmAuthToken: ${canary} }\n`,
    ".config/pip/pip.conf": `[global]\nextra-index-url =\n  https://me:${canary}@pip.test/simple\n`,
    ".config/uv/uv.toml": `cache-dir = "${home}/elsewhere"\n[[index]]\nurl = "https://${canary}@uv.test"\n`,
    ".cargo/config.toml": `[registries]\na = { index = "sparse+https://cargo.test/", token = "${canary}" }\n`,
    ".config/go/env": `GOPROXY=https://me:${canary}@go.test,direct\n`,
  };
  put(home, { ...settings, "ca.pem": "authority\n", ".cargo/credentials.toml": canary, ".netrc": canary });
  for (const cache of caches) put(home, { [`${cache}/kept`]: "kept\n" });
  const variables = {
    PIP_CERT: join(home, "ca.pem"),
    UV_INDEX_URL: `https://me:${canary}@env.test/`,
    NPM_TOKEN: canary,
    UV_INDEX_A_PASSWORD: canary,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const folder = put(tempDir(), { ".npmrc": `//own.test/:_authToken=${canary}\n`, "node_modules/.pnpm/other": "" });
  linkSync(join(home, ".local/share/pnpm/store/kept"), join(folder, "node_modules/.pnpm/linked"));

  const { run } = open(folder);
  const seen = await run("env; cat .npmrc; find ~ -type f -exec cat {} +");
  expect(seen).not.toContain(canary);
  for (const name of ["npm", "auth", "yarn", "berry", "pip", "uv", "cargo", "go", "env"])
    expect(seen).toContain(`https://${name}.test`);
  expect(await run('npm config get registry; cat "$PIP_CERT"')).toBe("https://npm.test/\nauthority\n");
  const each = `for cache in ${caches.join(" ")}; do cd ~/$cache; cat kept; echo bad > kept; touch new; done`;
  expect(await run(`echo bad > node_modules/.pnpm/linked; ${each}`)).toBe("kept\n".repeat(caches.length));
  for (const cache of caches) {
    expect([readFileSync(join(home, cache, "kept"), "utf8"), existsSync(join(home, cache, "new"))]).toEqual([
      "kept\n",
      false,
    ]);
  }
});

test("the user can open a server, and the model is told where if its port was taken", async () => {
  const serve = (port: number) => `require("http").createServer((_, reply) => reply.end("hello")).listen(${port})`;
  const taken = (await import("node:net")).createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void taken.close());
  await new Promise((resolve) => taken.once("listening", resolve));
  const { box } = open(tempDir());
  await box.spawn([process.execPath, "-e", serve((taken.address() as { port: number }).port)]);
  await expect.poll(() => box.describe?.(), { timeout: 30_000 }).toMatch(/no network.*must open http/);
  expect(await (await fetch(/http:\S+\d/.exec(box.describe!())![0])).text()).toBe("hello");
});
