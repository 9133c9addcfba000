// Shares a few worker threads among any number of guests. A worker runs one guest at a time, so one that computes for
// ever holds up no other. A sleeping guest stays in its worker until that is needed, and is then kept here as bytes.
import { availableParallelism } from "node:os";
import type { Image, Report, Saved, WorkerData } from "./messages.ts";
import { Thread } from "./thread.ts";

/** Another worker starts when guests have waited this long and none has come free. */
const patienceMs = 100;
const mostWorkers = 64;
/** A guest with more memory than this is too slow to move, and keeps its worker. */
const movableBytes = 16 * 2 ** 20;
/** A worker whose memory has grown past this ends with its guest. */
const keptBytes = 128 * 2 ** 20;
/** A closed guest that is still running gets this long to fall asleep, and then this long to heed an interrupt. */
const windUpMs = 10;
const dropMs = 1000;
/** How long a worker that no guest needs is kept. */
const spareMs = 5000;

/** What the pool knows of one call's guest. */
export interface Guest {
  hear(line: string): void;
  /** It has stopped running. `wakeInMs` is the time until its next timer. */
  onSleep(wakeInMs: number): void;
  onLost(how: string): void;
  /** Says whether the host has news for it, and notes that it will fetch that now. */
  takeNews(): boolean;
}

interface Seat {
  thread: Thread;
  /** The guest whose memory the worker holds. */
  guest: Guest | undefined;
  /** The guest whose memory it is handing back. */
  leaving: Guest | undefined;
  isBusy: boolean;
  byteLength: number;
  timer: NodeJS.Timeout | undefined;
}

export class Pool {
  readonly #script: string;
  readonly #data: Pick<WorkerData, "engine" | "memoryBytes">;
  readonly #seats = new Set<Seat>();
  /** Where each open guest's memory is. */
  readonly #places = new Map<Guest, Seat | Saved | "new">();
  readonly #waiting = new Set<Guest>();
  #start: Image | { script: string };
  #growth: NodeJS.Timeout | undefined;

  constructor(workerScript: string, guestScript: string, data: Pick<WorkerData, "engine" | "memoryBytes">) {
    this.#script = workerScript;
    this.#start = { script: guestScript };
    this.#data = data;
    this.#addSeat();
  }

  add(guest: Guest): void {
    this.#places.set(guest, "new");
  }

  isRunning(guest: Guest): boolean {
    const seat = this.#seatOf(guest);
    return seat?.guest === guest && seat.isBusy;
  }

  /** Has a sleeping guest run as soon as a worker is free. */
  wake(guest: Guest): void {
    if (!this.#places.has(guest) || this.isRunning(guest)) return;
    this.#waiting.add(guest);
    this.#dispatch();
  }

  send(guest: Guest, line: string): void {
    if (this.isRunning(guest)) this.#seatOf(guest)?.thread.send(line);
  }

  /** Blocks for the guest's next line, and gives it a worker at once if it is waiting for one. */
  receive(guest: Guest, deadline: number): string | undefined {
    for (;;) {
      if (this.#waiting.has(guest) && !this.#seat(guest) && !this.#seatOf(guest)) {
        if (this.#seats.size >= mostWorkers) return undefined;
        this.#run(guest, this.#addSeat());
      }
      const seat = this.#seatOf(guest);
      const message = seat?.thread.take(deadline);
      if (!seat || message === undefined) return undefined;
      if (typeof message === "string") return message;
      this.#hear(seat, message);
    }
  }

  remove(guest: Guest): void {
    const seat = this.#seatOf(guest);
    this.#places.delete(guest);
    this.#waiting.delete(guest);
    if (seat?.guest !== guest) return;
    seat.guest = undefined;
    const drop = (): void => {
      seat.thread.dropGuest();
      seat.timer = setTimeout(() => this.#removeSeat(seat, ""), dropMs).unref();
    };
    if (seat.isBusy) seat.timer = setTimeout(drop, windUpMs).unref();
    else this.#free(seat);
  }

  #seatOf(guest: Guest): Seat | undefined {
    const place = this.#places.get(guest);
    return typeof place === "object" && "thread" in place ? place : undefined;
  }

  #dispatch(): void {
    for (const guest of this.#waiting) {
      if (!this.#seat(guest) && [...this.#seats].every(({ isBusy }) => isBusy)) break;
    }
    if (this.#waiting.size === 0) {
      clearTimeout(this.#growth);
      this.#growth = undefined;
    } else this.#growth ??= setTimeout(() => this.#grow(), this.#seats.size < availableParallelism() ? 5 : patienceMs);
  }

  /** Gives a waiting guest its own worker or a free one, and says whether there was one. */
  #seat(guest: Guest): boolean {
    const own = this.#seatOf(guest);
    const free = [...this.#seats].filter(({ isBusy }) => !isBusy);
    const isMovable = ({ byteLength }: Seat): boolean => byteLength <= movableBytes || this.#seats.size >= mostWorkers;
    const seat = own ? own.guest === guest && own : (free.find((it) => !it.guest) ?? free.find(isMovable));
    if (seat) this.#run(guest, seat);
    return Boolean(seat);
  }

  #run(guest: Guest, seat: Seat): void {
    const load = seat.guest === guest ? undefined : (this.#places.get(guest) as Saved | "new");
    clearTimeout(seat.timer);
    seat.leaving = load && seat.guest;
    seat.guest = guest;
    seat.isBusy = true;
    this.#places.set(guest, seat);
    this.#waiting.delete(guest);
    seat.thread.wake({ evict: seat.leaving !== undefined, load, hasNews: guest.takeNews() });
  }

  #grow(): void {
    this.#growth = undefined;
    // A worker that is starting, or waiting for a host that was busy, is not held up by its guest.
    const isStuck = !("script" in this.#start) && [...this.#seats].every((seat) => !this.#hearPending(seat));
    if (this.#waiting.size > 0 && (isStuck || this.#seats.size === 0) && this.#seats.size < mostWorkers)
      this.#addSeat();
    this.#dispatch();
  }

  #hearPending(seat: Seat): boolean {
    const message = seat.thread.take(0);
    if (message !== undefined) this.#hear(seat, message);
    return message !== undefined;
  }

  #addSeat(): Seat {
    const data = { ...this.#data, start: this.#start };
    const thread = new Thread(
      this.#script,
      data,
      (message) => this.#hear(seat, message),
      (how) => this.#removeSeat(seat, how),
    );
    const seat: Seat = { thread, guest: undefined, leaving: undefined, isBusy: false, byteLength: 0, timer: undefined };
    this.#seats.add(seat);
    return seat;
  }

  #removeSeat(seat: Seat, how: string): void {
    if (!this.#seats.delete(seat)) return;
    clearTimeout(seat.timer);
    seat.thread.end();
    for (const guest of [seat.guest, seat.leaving]) if (guest) this.#lose(guest, how);
    this.#dispatch();
  }

  #lose(guest: Guest, how: string): void {
    this.#waiting.delete(guest);
    if (this.#places.delete(guest)) guest.onLost(how);
  }

  #hear(seat: Seat, message: Report | string): void {
    const { guest, leaving } = seat;
    // No one will answer a guest that has been closed.
    if (typeof message === "string") guest ? guest.hear(message) : seat.thread.dropGuest();
    else if (message.type === "image") this.#start = message.image;
    else if (message.type === "evicted") {
      seat.leaving = undefined;
      if (leaving && this.#places.has(leaving)) this.#places.set(leaving, message.saved);
      this.#dispatch();
    } else if (message.type === "lost") this.#removeSeat(seat, message.how);
    else {
      seat.byteLength = message.byteLength;
      this.#free(seat);
      guest?.onSleep(message.wakeInMs);
    }
  }

  #free(seat: Seat): void {
    seat.isBusy = false;
    clearTimeout(seat.timer);
    clearTimeout(this.#growth);
    this.#growth = undefined;
    if (!seat.guest) {
      // A worker that held a large guest gives that memory back only by ending.
      if (seat.byteLength > keptBytes) this.#removeSeat(seat, "");
      else seat.timer = setTimeout(() => this.#seats.size > 1 && this.#removeSeat(seat, ""), spareMs).unref();
    }
    this.#dispatch();
  }
}
