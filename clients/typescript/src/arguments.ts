/** Checks that are made in the caller, where JSON would hide the mistake or an outage would delay the news. */

import { ResonanceError } from "./errors.ts";

const MAX_ID_CHARS = 256;
const MAX_TIMEOUT_MS = 600_000;

export function invalid(message: string): ResonanceError {
  return new ResonanceError("invalid_input", message);
}

export function checkId(value: unknown, what: string): string {
  if (typeof value !== "string" || !value) throw invalid(`${what} must be a string that is not empty.`);
  if (value.length > MAX_ID_CHARS && [...value.slice(0, 4 * MAX_ID_CHARS)].length > MAX_ID_CHARS) {
    throw new ResonanceError("limit", `${what} is over the limit of ${MAX_ID_CHARS} characters.`);
  }
  return value;
}

export function checkObject<T>(value: T, what: string): T & object {
  if (typeof value !== "object" || !value || Array.isArray(value))
    throw invalid(`${what} must be an object.`);
  return value;
}

export function checkTimeout(ms: unknown): number {
  if (typeof ms === "number" && ms >= 0 && ms <= MAX_TIMEOUT_MS) return ms;
  throw invalid(`timeoutMs must be a number from 0 to ${MAX_TIMEOUT_MS}.`);
}

export function checkBound(value: unknown, what: string): number {
  if (typeof value === "number" && value >= 1) return value;
  throw invalid(`${what} must be a number of at least 1.`);
}

/** JSON leaves out what is undefined, and a `forget` with no selector erases the whole user. */
export function checkErasure(options: object): void {
  for (const [name, value] of Object.entries(options)) {
    if (name === "user") throw invalid("Give user as the first argument of forget.");
    if (value === undefined && name !== "purge") {
      throw invalid(`${name} is undefined. To erase the whole user, leave it out.`);
    }
  }
}

export function toJson(
  body: object,
  replacer?: (this: never, name: string, value: unknown) => unknown,
): string {
  try {
    return JSON.stringify(body, replacer as undefined);
  } catch {
    throw invalid("The arguments must be JSON values, with no cycle or BigInt.");
  }
}
