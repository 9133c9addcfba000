import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { undoStack } from "./host.ts";
import { confinementStatus, daytona, docker, local, sandbox, spawnConfinedNode } from "./index.ts";
import { seatbelt } from "./macos.ts";

describe("without confinement", () => {
  afterEach(() => vi.unstubAllEnvs());

  it("nothing runs, and the error gives the install command", async () => {
    const workspace = tempDir();
    const script = join(workspace, "main.cjs");
    writeFileSync(script, "");
    const box = sandbox({ workspace });
    vi.stubEnv("PATH", workspace);
    const refusal = { code: "unsupported", message: expect.stringContaining("apt install bubblewrap") };
    await expect(box.exec("echo > ran")).rejects.toMatchObject(refusal);
    await expect(spawnConfinedNode({ script, stdio: [] })).rejects.toMatchObject(refusal);
    await expect(docker({ image: "any", workspace }).exec("echo > ran")).rejects.toThrow(/install podman/);
    expect(await confinementStatus()).toEqual({ ok: false, detail: refusal.message });
    expect(existsSync(join(workspace, "ran"))).toBe(false);

    vi.unstubAllEnvs();
    await box.exec("echo > ran");
    await box[Symbol.asyncDispose]();
    expect(existsSync(join(workspace, "ran"))).toBe(true);
    expect((await confinementStatus()).ok).toBe(true);
  });

  it("a bubblewrap that the system forbids is reported in its own words", async () => {
    const folder = tempDir();
    writeFileSync(join(folder, "bwrap"), "#!/bin/sh\necho 'uid map: denied' >&2; exit 1", { mode: 0o755 });
    vi.stubEnv("PATH", folder);
    expect(await confinementStatus()).toEqual({ ok: false, detail: expect.stringMatching(/uid map: denied.*sysctl/) });
  });
});

it("a workspace may lie over the folder that holds Node", async () => {
  const workspace = tempDir();
  const box = sandbox({ mounts: [{ from: workspace, to: dirname(process.execPath), write: true }] });
  const { code } = await box.exec(["/bin/sh", "-c", 'echo > "$0/ran"', dirname(process.execPath)]);
  await box[Symbol.asyncDispose]();
  expect([code, readdirSync(workspace)]).toEqual([0, ["ran"]]);
});

it.each<[string, () => unknown]>([
  ["network is not an option", () => local({ network: "off" } as never)],
  ["Did you mean network?", () => sandbox({ netwrok: "off" } as never)],
  ["network must be", () => sandbox({ network: "none" as never })],
  ["without a scheme", () => sandbox({ network: ["https://example.com"] })],
  ["caps.memoryMb must be at least 1", () => sandbox({ caps: { memoryMb: 0 } })],
  ["must be absolute", () => sandbox({ mounts: [{ from: ".", to: "app" }] })],
  ["The name env.A B must be one like MY_NAME", () => sandbox({ env: { "A B": "" } })],
  ["either `image` or `dockerfile`", () => docker({})],
  ["one of `image`, `dockerfile` and `snapshot`", () => daytona({ image: "a", snapshot: "b" })],
  ["cannot give a writable mount", () => daytona({ image: "a", mounts: [{ from: ".", write: true }] })],
  ["leave out the port", () => daytona({ image: "a", network: ["example.com:5432"] })],
  ["and not both", () => daytona({ image: "a", network: ["example.com", "192.0.2.7"] })],
])("a mistaken option is not ignored: %s", (message, make) => {
  expect(make).toThrow(message);
});

it("the macOS library is given the policy in the form that it reads", async () => {
  const [from, undo] = [tempDir(), undoStack()];
  const { wrap, proxyPort } = await seatbelt({ network: [], mounts: [{ from, to: from, write: true }] }, undo.defer);
  const command = wrap("true").join(" ");
  await undo.run();
  expect(command).toMatch(/deny file-read\*[^;]*subpath "\/Users"/);
  expect(command).toMatch(new RegExp(`allow file-write\\*[^;]*subpath "${from}"`));
  expect(command).toContain(`(remote ip "localhost:${proxyPort}")`);
  expect(command).not.toContain("(allow network*)");
});
