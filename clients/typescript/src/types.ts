/** The names that programs use for the types of `schema.ts`, which the build generates from the OpenAPI schema. */

import type { components, paths } from "./schema.ts";

type Schemas = components["schemas"];
type Json<T> = { content: { "application/json": T } };
type Post<Name extends string> = `/v1/${Name}` extends infer Path extends keyof paths
  ? paths[Path]["post"]
  : never;
type Named<Path> = Path extends `/v1/${infer Name}` ? (Post<Name> extends undefined ? never : Name) : never;

/** A `POST` route, without its `/v1/`. */
export type Operation = Named<keyof paths>;
export type Arguments<Name extends Operation> =
  Post<Name> extends { requestBody: Json<infer Body> } ? Fields<Body> : never;
export type Answer<Name extends Operation> =
  Post<Name> extends { responses: { 200: Json<infer Body> } | { 202: Json<infer Body> } } ? Body : never;

type Time = "at" | "as_of" | "since" | "until";
/** The client knows its agent, and JSON writes a `Date` as the store reads it. */
type Fields<Body> = {
  [Key in keyof Body as Exclude<Key, "agent">]: Key extends Time ? Body[Key] | Date : Body[Key];
};

export type MemoryEvent = Fields<Schemas["NewEvent" | "NewExchange" | "NewDocument"]>;
export type EventFields = Omit<Fields<Schemas["NewExchange"]>, "user_input" | "agent_response">;
export type HistoryFields = Omit<Fields<Schemas["NewHistory"]>, "history">;
/** A message of the AI SDK, OpenAI, Anthropic, Gemini or Bedrock. */
export type ChatMessage = { role?: string; type?: string; content?: unknown; parts?: unknown };
export type Query = string | readonly ChatMessage[];

export type RecallResult = Answer<"recall">;
export type ContextBlock = Answer<"context">;
export type Episode = Schemas["Episode"];
export type Note = Answer<"notes/update">;

export interface Receipt {
  /** The event's id. That of a list of messages is its last exchange's, and is null until it is sent. */
  readonly id: string | null;
  /** True once the service has the event, and false if it was lost. It never rejects. */
  readonly sent: Promise<boolean>;
}

interface Waiting {
  /** Wait until this event is stored. */
  after?: Receipt | string | null;
  /** By default the client's, or a minute with `after`. */
  timeoutMs?: number;
  /** Reject, where an outage or a missed deadline would give an empty result. */
  strict?: boolean;
  signal?: AbortSignal;
}

export type RecallOptions = Omit<Arguments<"recall">, "query" | "after" | "timeout"> & Waiting;
export type ContextOptions = Omit<Arguments<"context">, "query" | "after" | "timeout"> & Waiting;

export type LossReason = "invalid" | "over_limit" | "buffer_full" | "closed" | "rejected" | "unsent";

export interface Counters {
  accepted: number;
  buffered: number;
  sent: number;
  lost: Partial<Record<LossReason, number>>;
}
