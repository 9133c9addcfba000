/** The host's end of the line to one child. */
export interface Channel {
  /** The guest is known to be running no code, so it need not be asked whether it is alive. */
  readonly isAsleep?: boolean;
  /** `onEnd` gets words that complete "The cell's sandbox …". */
  listen(onLine: (line: string) => void, onEnd: (how: string) => void): void;
  send(line: string): void;
  ring(): void;
  /** Blocks for the next line. Undefined if the deadline passes or the child has gone. */
  receive(deadline: number): string | undefined;
  close(): Promise<void>;
}
