/** Stamps, by which the store tells whether a write came before an erasure, and waits that have a deadline. */

const SKEW_MICROSECONDS = 10_000_000;

let last = 0;
let highest = 0;

/** The present, but later than this process's earlier stamps, unless the clock was corrected since. */
export function stamp(): string {
  return format(next(Date.now() * 1000));
}

/** For an erasure: no earlier than any stamp of this millisecond or this process, even by a wrong clock. */
export function stampAfterAll(): string {
  next(Date.now() * 1000 + 999);
  return format(highest);
}

function next(present: number): number {
  last = last - SKEW_MICROSECONDS <= present && present <= last ? last + 1 : present;
  highest = Math.max(highest, last);
  return last;
}

function format(microseconds: number): string {
  const milliseconds = new Date(Math.floor(microseconds / 1000)).toISOString().slice(0, -1);
  return `${milliseconds}${String(microseconds % 1000).padStart(3, "0")}Z`;
}

/** Whether `work` ended in time. An aborted `signal` ends the wait too. */
export async function within(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<boolean> {
  let giveUp = () => {};
  const late = new Promise<boolean>((resolve) => {
    giveUp = () => resolve(false);
  });
  // A timer of more than 2^31 ms fires at once.
  const timer = setTimeout(giveUp, signal?.aborted ? 0 : Math.min(ms, 2 ** 31 - 1));
  signal?.addEventListener("abort", giveUp);
  try {
    return await Promise.race([work.then(() => true), late]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}
