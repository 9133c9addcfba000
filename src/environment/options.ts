import { posix } from "node:path";
import { z } from "zod";
import { abortSignal, amount, callback, count, optionsOf, positive, recordOf, text, texts } from "../values/options.ts";
import type {
  Caps,
  DaytonaOptions,
  DockerOptions,
  ExecOptions,
  LocalOptions,
  Mount,
  SandboxOptions,
  SpawnOptions,
} from "./environment.ts";
import { readRule } from "./rule.ts";

const host = z.string().refine(readRule, "a host without a scheme or path, such as *.example.com or 127.0.0.1:8080");
export const hosts = z.array(host);
export const network = z.union([z.enum(["off", "open"]), hosts]);
export const hostPorts = z.array(z.int().min(1).max(65535));
export const caps = optionsOf<Caps>({ memoryMb: count, cpuSeconds: count, processes: count });

const withoutNul = z.string().refine((value) => !value.includes("\0"), "a string without NUL");
export const env = recordOf(z.string().regex(/^[A-Za-z_]\w*$/, "one like MY_NAME"), withoutNul);

const innerPath = z
  .string()
  .refine((path) => posix.isAbsolute(path) && posix.resolve(path) !== "/", "absolute and below /, such as /app");
export const mounts = z.array(optionsOf<Mount>({ from: text, to: innerPath, write: z.boolean() }, ["from"]));

const confined = {
  workspace: z.union([text, z.literal(false)]),
  workdir: innerPath,
  overlay: z.boolean(),
  mounts,
  env,
  network: z.union([z.enum(["off", "open", "outbound"]), hosts]),
  hostPorts,
  publish: callback,
  approve: callback,
  caps,
};

export const localOptions = optionsOf<LocalOptions>({
  workspace: text,
  // `process.env` can hold names that no shell would set.
  env: recordOf(z.string().regex(/^[^=\0]+$/, "one like MY_NAME"), withoutNul.optional()),
});
export const sandboxOptions = optionsOf<SandboxOptions>({ ...confined, hide: texts, developer: z.boolean() });
export const dockerOptions = optionsOf<DockerOptions>({
  ...confined,
  image: text,
  dockerfile: text,
  platform: text,
  engine: text,
});

export const daytonaOptions = optionsOf<DaytonaOptions>({
  ...{ image: text, dockerfile: text, snapshot: text, workspace: text, workdir: innerPath },
  ...{ mounts, env, network: confined.network, hostPorts, caps },
});

export const spawnOptions = optionsOf<SpawnOptions>({ cwd: withoutNul, env });
export const execOptions = optionsOf<ExecOptions>({
  ...spawnOptions.shape,
  input: z.union([z.string(), z.instanceof(Uint8Array, { error: "bytes" })]),
  seconds: positive,
  maxBytes: amount,
  signal: abortSignal,
});
export const readOptions = optionsOf<{ maxBytes?: number }>({ maxBytes: amount });
