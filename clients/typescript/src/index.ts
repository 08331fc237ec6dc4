export { Resonance, type ResonanceOptions } from "./client.ts";
export { type ErrorKind, ResonanceError } from "./errors.ts";
export type * from "./types.ts";
