/** The HTTP calls to the store, and its errors as ours. */

import { invalid } from "./arguments.ts";
import { type ErrorKind, ResonanceError } from "./errors.ts";

const KINDS: Record<number, ErrorKind> = {
  400: "invalid_input",
  401: "access",
  403: "access",
  404: "not_found",
  409: "mismatch",
  413: "limit",
  422: "invalid_input",
};

export class StoreClient {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  readonly #fetch: typeof fetch;

  constructor(url: string, apiKey: string | undefined, send?: typeof fetch) {
    // `fetch` would refuse either later, quoting the password or the key in its error.
    if (!/^https?:\/\/[^/@?#]+(\/[^?#]*)?$/i.test(url) || !URL.canParse(url)) {
      throw invalid("url must be an http or https address with no password, such as http://127.0.0.1:7380.");
    }
    if (apiKey && !/^\s*[!-~][ -~]*\s*$/.test(apiKey)) {
      throw invalid("The API key must be a string of printable ASCII characters.");
    }
    this.#url = url.replace(/\/$/, "");
    this.#headers = { "content-type": "application/json" };
    if (apiKey) this.#headers.authorization = `Bearer ${apiKey.trim()}`;
    this.#fetch = (...request) => (send ?? fetch)(...request);
  }

  /** If `signal` aborts, it rejects with the signal's reason. */
  async post(operation: string, body: string, timeoutMs: number, signal?: AbortSignal): Promise<object> {
    const { status, text } = await this.#exchange(operation, body, timeoutMs, signal);
    const answer = parsed(text);
    if (answer && status >= 200 && status < 300) return answer;
    if (typeof answer?.error === "string" && typeof answer.detail === "string") {
      throw new ResonanceError(KINDS[status] ?? "unavailable", answer.detail);
    }
    // Any other answer is a proxy's, or another program's, and says nothing about the input itself.
    throw this.stranger(`HTTP ${status}`, [401, 403, 413].includes(status) ? KINDS[status] : undefined);
  }

  stranger(answer: string, kind: ErrorKind = "unavailable"): ResonanceError {
    return new ResonanceError(
      kind,
      `${this.#url} answered ${answer}, and not as a store does. Check the url.`,
    );
  }

  async #exchange(operation: string, body: string, timeoutMs: number, caller?: AbortSignal) {
    caller?.throwIfAborted();
    const control = new AbortController();
    const abort = () => control.abort();
    const timer = setTimeout(abort, timeoutMs);
    caller?.addEventListener("abort", abort);
    try {
      const request = { method: "POST", headers: this.#headers, body, signal: control.signal };
      const response = await this.#fetch(`${this.#url}/v1/${operation}`, { ...request, redirect: "manual" });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      caller?.throwIfAborted();
      const code = (error as { cause?: { code?: string } })?.cause?.code;
      const reason = control.signal.aborted
        ? `did not answer in ${Math.round(timeoutMs)} ms.`
        : `cannot be reached${code ? ` (${code})` : ""}. Start it with \`resonance up\`, or check the url.`;
      throw new ResonanceError("unavailable", `The store at ${this.#url} ${reason}`);
    } finally {
      clearTimeout(timer);
      caller?.removeEventListener("abort", abort);
    }
  }
}

function parsed(text: string): Record<string, unknown> | null {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}
