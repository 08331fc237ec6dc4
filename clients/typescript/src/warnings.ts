const QUIET_MS = 10_000;

/** An outage would otherwise fill the log, so each topic is reported at most once in ten seconds. */
export class Warnings {
  readonly #report: (message: string) => void;
  readonly #reported = new Map<string, number>();

  constructor(report: (message: string) => void = (message) => console.warn(`Resonance: ${message}`)) {
    this.#report = report;
  }

  warn(topic: string, message: string): void {
    if (performance.now() - (this.#reported.get(topic) ?? -Infinity) < QUIET_MS) return;
    this.#reported.set(topic, performance.now());
    try {
      this.#report(message);
    } catch {
      // A logger that throws must not stop the sending.
    }
  }
}
