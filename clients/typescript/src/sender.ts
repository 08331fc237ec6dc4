/** A bounded buffer of events, sent in order, in batches, and again until the store takes or refuses them. */

import { isKind, reasonOf } from "./errors.ts";
import { backgroundTimer } from "./runtime.ts";
import type { StoreClient } from "./store.ts";
import { within } from "./time.ts";
import type { Counters, LossReason, Receipt } from "./types.ts";
import type { Warnings } from "./warnings.ts";

const BATCH_EVENTS = 500;
const BATCH_BYTES = 2 ** 20;
const MAX_EVENT_BYTES = 63 * 2 ** 20;
const GATHER_MS = 2;
const REQUEST_MS = 15_000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;
const EXIT_MS = 2000;

interface Buffered {
  json: string;
  bytes: number;
  receipt: { id: string | null; sent: Promise<boolean> };
  settle(sent: boolean): void;
}

export class Sender {
  readonly #store: StoreClient;
  readonly #warnings: Warnings;
  readonly #bounds: { events: number; bytes: number };
  /** A Set keeps its order, and gives up its first members without moving the rest. */
  readonly #buffer = new Set<Buffered>();
  readonly #counts = { accepted: 0, sent: 0 };
  readonly #lost: Counters["lost"] = {};
  #bytes = 0;
  #latest: Promise<unknown> = Promise.resolve();
  #lostSinceFlush = false;
  #isClosed = false;
  #running: AbortController | null = null;
  #wake = () => {};

  constructor(store: StoreClient, warnings: Warnings, bounds: { events: number; bytes: number }) {
    this.#store = store;
    this.#warnings = warnings;
    this.#bounds = bounds;
  }

  add(json: string, id: string | null): Receipt | null {
    if (this.#isClosed) return this.lose("closed", "The client is closed.");
    const bytes = new TextEncoder().encode(json).length;
    const most = Math.min(MAX_EVENT_BYTES, this.#bounds.bytes);
    if (bytes > most) return this.lose("over_limit", `It is over the limit of ${most} bytes.`);
    if (this.#buffer.size >= this.#bounds.events || this.#bytes + bytes > this.#bounds.bytes) {
      return this.lose("buffer_full", "The buffer is full.");
    }
    let settle = (_: boolean) => {};
    const sent = new Promise<boolean>((resolve) => {
      settle = resolve;
    });
    const receipt = { id, sent };
    this.#buffer.add({ json, bytes, receipt, settle });
    this.#bytes += bytes;
    this.#counts.accepted += 1;
    this.#latest = sent;
    if (!this.#running) {
      this.#running = new AbortController();
      void this.#run(this.#running.signal);
    }
    return receipt;
  }

  lose(reason: LossReason, why: string, count = 1): null {
    this.#lost[reason] = (this.#lost[reason] ?? 0) + count;
    this.#lostSinceFlush ||= reason === "rejected" || reason === "unsent";
    const subject = count === 1 ? "An event was" : `${count} events were`;
    this.#warnings.warn(
      reason,
      `${subject} not remembered (${reason}, ${this.#lost[reason]} so far). ${why}`,
    );
    return null;
  }

  counters(): Counters {
    return { ...this.#counts, buffered: this.#buffer.size, lost: { ...this.#lost } };
  }

  /** Whether all that is buffered now has left in time, sent or lost. */
  wait(timeoutMs: number): Promise<boolean> {
    this.#wake();
    return within(this.#latest, timeoutMs);
  }

  async flush(timeoutMs: number): Promise<boolean> {
    const lostBefore = this.#lostSinceFlush;
    const lossesBefore = this.#losses();
    const inTime = await this.wait(timeoutMs);
    this.#lostSinceFlush = false;
    return inTime && !lostBefore && this.#losses() === lossesBefore;
  }

  async close(timeoutMs: number): Promise<boolean> {
    this.#isClosed = true;
    const isWhole = await this.flush(timeoutMs);
    this.#abandon();
    return isWhole;
  }

  #losses(): number {
    return (this.#lost.rejected ?? 0) + (this.#lost.unsent ?? 0);
  }

  #abandon(): void {
    this.#running?.abort();
    this.#running = null;
    this.#wake();
    if (!this.#buffer.size) return;
    this.lose("unsent", "The store had not confirmed them when the client ended.", this.#buffer.size);
    for (const event of this.#buffer) this.#remove(event, false);
  }

  async #run(signal: AbortSignal): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    let size = BATCH_EVENTS;
    let retryMs = FIRST_RETRY_MS;
    while (this.#buffer.size && !signal.aborted) {
      const batch = this.#oldest(size);
      const outcome = await this.#send(batch, signal);
      // Halving finds the one event that spoils a batch, and makes the retries of an outage small.
      size = outcome === "done" ? Math.min(2 * size, BATCH_EVENTS) : Math.ceil(batch.length / 2);
      if (outcome === "failed") await this.#pause(retryMs * (0.5 + Math.random() / 2));
      retryMs = outcome === "failed" ? Math.min(2 * retryMs, LAST_RETRY_MS) : FIRST_RETRY_MS;
    }
    if (!signal.aborted) this.#running = null;
  }

  #oldest(size: number): Buffered[] {
    const batch: Buffered[] = [];
    let bytes = 0;
    for (const event of this.#buffer) {
      bytes += event.bytes;
      if (batch.length && (batch.length >= size || bytes > BATCH_BYTES)) break;
      batch.push(event);
    }
    return batch;
  }

  async #send(batch: Buffered[], signal: AbortSignal): Promise<"done" | "refused" | "failed" | "stopped"> {
    try {
      const body = `{"events":[${batch.map((event) => event.json).join(",")}]}`;
      const { ids } = (await this.#store.post("events", body, REQUEST_MS, signal)) as { ids?: string[] };
      if (ids?.length !== batch.length) throw this.#store.stranger("with no receipts");
      signal.throwIfAborted();
      for (const [place, event] of batch.entries()) {
        event.receipt.id = ids[place] ?? null;
        this.#remove(event, true);
      }
      return "done";
    } catch (error) {
      if (signal.aborted) return "stopped";
      if (!isRefusal(error)) {
        this.#warnings.warn("outage", `Events are kept for a retry. ${reasonOf(error)}`);
        return "failed";
      }
      if (batch.length > 1) return "refused";
      this.lose("rejected", reasonOf(error).replace(/^events\[0]: | No event of this batch.*/g, ""));
      for (const event of batch) this.#remove(event, false);
      return "done";
    }
  }

  #remove(event: Buffered, sent: boolean): void {
    this.#buffer.delete(event);
    this.#bytes -= event.bytes;
    this.#counts.sent += Number(sent);
    event.settle(sent);
  }

  /** An outage must not keep a finished program running, nor let it lose its events in silence. */
  #pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = backgroundTimer(resolve, ms, async () => {
        if (!(await this.wait(EXIT_MS))) this.#abandon();
      });
      this.#wake = () => {
        cancel();
        resolve();
      };
    });
  }
}

/** A wrong key can be put right, so its events are kept. One event beyond a key's reach must not hold up the rest. */
function isRefusal(error: unknown): boolean {
  return (
    isKind(error, "invalid_input", "limit") || (isKind(error, "access") && /^events\[/.test(error.message))
  );
}
