export type ErrorKind = "invalid_input" | "limit" | "access" | "not_found" | "mismatch" | "unavailable";

/** Only one of the kind `unavailable` is worth a retry. */
export class ResonanceError extends Error {
  override readonly name = "ResonanceError";
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function isKind(error: unknown, ...kinds: ErrorKind[]): error is ResonanceError {
  return error instanceof ResonanceError && kinds.includes(error.kind);
}

/** Only our own errors are known not to quote a conversation. */
export function reasonOf(error: unknown): string {
  if (error instanceof ResonanceError) return error.message;
  return `${error instanceof Error ? error.name : "Error"}.`;
}
