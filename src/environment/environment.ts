import type { Readable, Writable } from "node:stream";

/**
 * Where commands run and files live. It starts at first use, never keeps the host alive while no command runs, and
 * ends its processes when it is disposed or the host dies. Paths are resolved inside it, from the workspace.
 */
export interface Environment extends AsyncDisposable {
  /** The absolute path of the workspace, as commands see it. Rejects if the environment cannot start. */
  workspace(): Promise<string>;
  /** Starts a command in a process group of its own. What it leaves running lasts with the environment, unawaited. */
  spawn(command: Command, options?: SpawnOptions): Promise<Process>;
  /** Runs a command to its end. A non-zero exit code is a result, not an error. */
  exec(command: Command, options?: ExecOptions): Promise<ExecResult>;
  /** A regular file's bytes. A file over `maxBytes` (default 16 MiB) is refused with the code `limit`. */
  readFile(path: string, options?: { maxBytes?: number }): Promise<Buffer>;
  /** Replaces a file in one step, through symbolic links, keeping its mode. Makes missing folders. */
  writeFile(path: string, data: string | Uint8Array): Promise<void>;
  /** Follows symbolic links. Undefined if nothing is there. */
  stat(path: string): Promise<FileStat | undefined>;
  /** Copies a host folder's contents, with modes and links, into the folder `path`, which is made if missing. */
  upload(hostFolder: string, path: string): Promise<void>;
  /** For a model: what commands cannot do here. Absent where nothing is confined. */
  describe?(): string;
  /** A new environment like this one, whose changes to the workspace are thrown away. Only a sandbox on Linux has it. */
  throwaway?(): Environment;
}

/** A script for bash (for `sh` where there is no bash), or a program and its arguments, which no shell reads. */
export type Command = string | readonly string[];

export interface SpawnOptions {
  /** Default: the workspace. */
  cwd?: string;
  /** Added to the environment's variables. */
  env?: Readonly<Record<string, string>>;
}

export interface Process {
  readonly stdin: Writable;
  /** Read or `resume()` both outputs: a command whose output is not read waits. They end when their last writer does. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /**
   * The exit code: 128 + n after signal n, and 127 if the program or folder is missing. By then the streams have been
   * given all that the command wrote, even if a background process holds them open. Never rejects.
   */
  readonly exited: Promise<number>;
  /** Set by the time it has exited, if a hosted environment was lost and the exit code is not the command's own. */
  readonly failure?: Error | undefined;
  /** Signals the whole process group, also after the command itself has ended. Default: SIGKILL. */
  kill(signal?: "SIGKILL" | "SIGTERM" | "SIGINT"): void;
}

export interface ExecOptions extends SpawnOptions {
  /** Standard input. Default: empty. */
  input?: string | Uint8Array;
  /** The command is stopped after this long. Default: 600. */
  seconds?: number;
  /** The command is stopped once its two outputs together pass this size. Default: 16 MiB. */
  maxBytes?: number;
  /** Stops the command, and rejects with the code `aborted`. */
  signal?: AbortSignal;
}

export interface ExecResult {
  code: number;
  stdout: string;
  stderr: string;
  /** The limit that stopped the command, if one did. */
  stopped?: "seconds" | "maxBytes";
}

export interface FileStat {
  kind: "file" | "folder" | "other";
  size: number;
  /** Permission bits, such as 0o644. */
  mode: number;
}

/**
 * No network, the host's network, or these hosts through a proxy: `example.com`, `*.example.com`, `example.com:443`,
 * `127.0.0.1:8080`, `[::1]:8080`. A name leads to a private address only if that address is listed too.
 */
export type Network = "off" | "open" | readonly string[];

/** Decides on a host that is not listed. `method` is `network.connect` and `args` is `[host, port]`. Only `true` allows. */
export type ApproveHost = (request: { id: string; method: string; args: unknown[] }) => unknown;

/** `port` is the one inside. `url` has the same one, if the host had it free. */
export type Publish = (server: { port: number; url: string }) => void;

export interface Caps {
  /**
   * In `docker`, for the whole container. In `sandbox`, for each process and again for the files kept in memory; there
   * Node 24 counts 600 MB before it starts, which is added only for a command that begins with `process.execPath`.
   */
  memoryMb?: number;
  /** Processor time for each process. */
  cpuSeconds?: number;
  /** Processes and threads at once, in the whole environment. */
  processes?: number;
}

export interface Mount {
  /** A file or folder on the host. */
  from: string;
  /** Its absolute path inside. Default: the same path. */
  to?: string;
  /** Default: read-only. */
  write?: boolean;
}

export interface LocalOptions {
  /** The host folder that commands start in. Default: the current folder. */
  workspace?: string;
  /** Variables for every command. Of the host's own, only such as `PATH` are passed on; `process.env` passes them all. */
  env?: Readonly<Record<string, string | undefined>>;
}

export interface ConfinedOptions {
  /** The host folder that commands start in and may change; `false` shares none. Default: the current folder. */
  workspace?: string | false;
  /** The workspace's absolute path inside. Default: its host path; with none, the image's WORKDIR or `/workspace`. */
  workdir?: string;
  /** Commands see and change a throw-away view of the workspace, and the host folder stays as it was. */
  overlay?: boolean;
  mounts?: readonly Mount[];
  /** Variables for every command. None of the host's are passed on. */
  env?: Readonly<Record<string, string>>;
  /** `outbound` is a network of its own, from which all is reached but the host's loopback. Default: `off`. */
  network?: Network | "outbound";
  /** Ports of the host's 127.0.0.1 that appear on the same port inside, whatever the network. */
  hostPorts?: readonly number[];
  /** Shows on the host's loopback each port that a command listens on, and is told where. Default: none is shown. */
  publish?: Publish;
  /** Asked once for each host and port that the `network` list lacks. */
  approve?: ApproveHost;
  /** Default: none. */
  caps?: Caps;
}

export interface SandboxOptions extends ConfinedOptions {
  /**
   * Host files and folders to blank out wherever they would be visible, such as gold answers.
   * The workspace's `.env` files that hold a secret are covered too, unless `mounts` names them.
   */
  hide?: readonly string[];
  /**
   * Lends what daily work needs, without credentials: the workspace's repository, the user's git identity and settings,
   * and package managers' caches, certificates and settings. Servers are shown on the host's loopback.
   */
  developer?: boolean;
}

export interface DockerOptions extends ConfinedOptions {
  /** An image with a POSIX shell. Give this or `dockerfile`. */
  image?: string;
  /** A Dockerfile to build, with its folder as the context. The build has the engine's own network. */
  dockerfile?: string;
  /** The image's platform, such as `linux/amd64`. Default: the engine's own. */
  platform?: string;
  /** The command line to use. Default: `LACUNA_ENGINE`, else the first of `docker` and `podman` that has an engine. */
  engine?: string;
}

export interface DaytonaOptions extends Pick<ConfinedOptions, "workdir" | "env" | "network" | "hostPorts"> {
  /** An image in a registry. Give one of this, `dockerfile` and `snapshot`. */
  image?: string;
  /** A Dockerfile for Daytona to build. The files that it copies from its folder are sent there. */
  dockerfile?: string;
  /** The name of a snapshot in your Daytona organization. */
  snapshot?: string;
  /** A host folder that is copied into the workspace. Changes do not come back. Default: none. */
  workspace?: string;
  /** Copied in, so none can have `write`. */
  mounts?: readonly Mount[];
  /** `memoryMb` is the sandbox's size, rounded up to whole GiB. There is no cap on processes. */
  caps?: Caps;
}
