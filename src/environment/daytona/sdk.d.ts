// The part of the SDK that is used. With its 136 MB of dependencies, it is installed only for the tests that run it.
declare module "@daytona/sdk" {
  export const Image: { fromDockerfile(path: string, options: { strictContext: boolean }): object };

  export interface Sandbox {
    process: {
      executeCommand(
        command: string,
        cwd: undefined,
        env: undefined,
        seconds: number,
      ): Promise<{ exitCode: number; result: string }>;
    };
    refreshActivity(): Promise<void>;
    delete(): Promise<void>;
  }

  export class Daytona {
    constructor(config: { apiKey: string; apiUrl: string; useDeprecatedPolling: boolean; requestTimeoutMs: number });
    create(parameters: object, options: { timeout: number }): Promise<Sandbox>;
    get(name: string): Promise<Sandbox>;
  }
}
