import {
  checkBound,
  checkErasure,
  checkId,
  checkObject,
  checkTimeout,
  invalid,
  toJson,
} from "./arguments.ts";
import { isKind, ResonanceError, reasonOf } from "./errors.ts";
import { queryOf, withoutBytes } from "./messages.ts";
import { variable } from "./runtime.ts";
import { Sender } from "./sender.ts";
import { StoreClient } from "./store.ts";
import { stamp, stampAfterAll, within } from "./time.ts";
import type {
  Answer,
  Arguments,
  ChatMessage,
  ContextBlock,
  ContextOptions,
  Counters,
  EventFields,
  HistoryFields,
  MemoryEvent,
  Note,
  Operation,
  Query,
  RecallOptions,
  RecallResult,
  Receipt,
} from "./types.ts";
import { Warnings } from "./warnings.ts";

const CALL_MS = 60_000;
const ERASURE_MS = 600_000;
const FLUSH_BEFORE_FORGET_MS = 1000;

export interface ResonanceOptions {
  agent?: string;
  /** By default `RESONANCE_URL`, or else `http://127.0.0.1:7380`. */
  url?: string;
  /** By default `RESONANCE_API_KEY`. */
  apiKey?: string;
  /** The user of calls that name none. */
  user?: string;
  /** Refuse calls that name none. By default `RESONANCE_REQUIRE_USER`. */
  requireUser?: boolean;
  /** The default of `recall` and `context`. */
  timeoutMs?: number;
  strict?: boolean;
  maxBufferedEvents?: number;
  maxBufferedBytes?: number;
  /** In place of `console.warn`. A warning never quotes a message or a key. */
  onWarning?: (message: string) => void;
  fetch?: typeof fetch;
}

type Without<Name extends Operation, Field extends string> = Omit<Arguments<Name>, Field | "submitted">;

/** One agent's memories, in the service. Make one and keep it. */
export class Resonance {
  readonly agent: string;
  /** @internal */
  readonly warnings: Warnings;
  /** @internal How many erasures were asked for, so that whoever holds a block knows when to let it go. */
  erasures = 0;
  readonly #user: string | null;
  readonly #timeoutMs: number;
  readonly #strict: boolean;
  readonly #store: StoreClient;
  readonly #sender: Sender;

  constructor(options: ResonanceOptions = {}) {
    const named = (name: "agent" | "user") => (name in options ? checkId(options[name], name) : "default");
    const required =
      options.requireUser ?? /^(1|true|yes|on)$/i.test(variable("RESONANCE_REQUIRE_USER") ?? "");
    const url = options.url ?? variable("RESONANCE_URL") ?? "http://127.0.0.1:7380";
    this.agent = named("agent");
    this.warnings = new Warnings(options.onWarning);
    this.#user = required ? null : named("user");
    this.#timeoutMs = checkTimeout(options.timeoutMs ?? 5000);
    this.#strict = options.strict ?? false;
    this.#store = new StoreClient(url, options.apiKey ?? variable("RESONANCE_API_KEY"), options.fetch);
    this.#sender = new Sender(this.#store, this.warnings, {
      events: checkBound(options.maxBufferedEvents ?? 100_000, "maxBufferedEvents"),
      bytes: checkBound(options.maxBufferedBytes ?? 64 * 2 ** 20, "maxBufferedBytes"),
    });
  }

  /** Buffers an event, or a chat's messages. It never throws or waits: a loss is counted, and gives null. */
  remember(event: MemoryEvent, fields?: EventFields): Receipt | null;
  remember(messages: readonly ChatMessage[], fields?: HistoryFields): Receipt | null;
  remember(given: MemoryEvent | readonly ChatMessage[], fields: EventFields = {}): Receipt | null {
    try {
      const own: object = Array.isArray(given) ? { history: given } : checkObject(given, "An event");
      const event: EventFields = this.#scoped({ ...own, ...checkObject(fields, "fields") });
      const isHistory = "history" in event;
      // A history's exchanges get their ids from their text, at the store.
      if (!isHistory) event.id ??= crypto.randomUUID();
      event.submitted ??= stamp();
      return this.#sender.add(toJson(event, isHistory ? withoutBytes : undefined), event.id ?? null);
    } catch (error) {
      return this.#sender.lose(isKind(error, "limit") ? "over_limit" : "invalid", reasonOf(error));
    }
  }

  rememberInteraction(userInput: string, agentResponse: string, fields?: EventFields): Receipt | null {
    return this.remember({ user_input: userInput, agent_response: agentResponse }, fields);
  }

  /** The associations, messages and notes that bear on a query. In an outage: none, and why in `degraded`. */
  recall(query: Query, options: RecallOptions = {}): Promise<RecallResult> {
    const nothing = { concepts: [], associations: {}, semantic_context: [], episodes: [], notes: [] };
    return this.#query("recall", query, options, { ...nothing, generation: 0, degraded: null });
  }

  /** What bears on a query, as a block of text for a prompt. It is empty when nothing does. */
  async context(query: Query, options: ContextOptions = {}): Promise<string> {
    return (await this.contextBlock(query, options)).context;
  }

  /** `context`, with the ids of what it quotes, and `degraded`. */
  contextBlock(query: Query, options: ContextOptions = {}): Promise<ContextBlock> {
    const nothing = { context: "", message_ids: [], note_ids: [], tokens: 0, degraded: null };
    return this.#query("context", query, options, nothing);
  }

  /** Repeating an `id` changes nothing, so pass one to make a retry safe. */
  async addNote(content: string | null, fields: Without<"notes/add", "content"> = {}) {
    return this.call("notes/add", this.#scoped({ ...fields, content, submitted: stamp() }));
  }

  async searchNotes(
    query: string | null = null,
    filters: Without<"notes/search", "query"> = {},
  ): Promise<Note[]> {
    return (await this.call("notes/search", this.#scoped({ ...filters, query }))).notes;
  }

  async updateNote(id: string, changes: Without<"notes/update", "id">): Promise<Note> {
    return this.call("notes/update", this.#scoped({ ...changes, id, submitted: stamp() }));
  }

  /** Whether there was such a note. */
  async deleteNote(id: string, options: Without<"notes/delete", "id"> = {}): Promise<boolean> {
    this.erasures += 1;
    return (await this.call("notes/delete", this.#scoped({ ...options, id, submitted: stampAfterAll() })))
      .deleted;
  }

  /** Erases all of a user, or what a selector names, even if it is still buffered. It rejects when it fails. */
  async forget(user: string, ...given: [] | [options: Without<"forget", "user">]): Promise<Answer<"forget">> {
    const options = given.length ? checkObject(given[0], "The options of forget") : {};
    checkErasure(options);
    const erasure = { ...options, user: checkId(user, "user"), submitted: stampAfterAll() };
    this.erasures += 1;
    // Sent first, what is buffered does not pass through Redis after a purge.
    await this.#sender.wait(FLUSH_BEFORE_FORGET_MS);
    return this.call("forget", erasure, { timeoutMs: ERASURE_MS }).finally(() => {
      this.erasures += 1;
    });
  }

  /** Any operation of the HTTP API, for this agent. Nothing else is filled in, not even `user`. */
  async call<Name extends Operation>(
    operation: Name,
    fields: Arguments<Name>,
    { timeoutMs = CALL_MS, signal }: { timeoutMs?: number; signal?: AbortSignal } = {},
  ): Promise<Answer<Name>> {
    const given: { user?: unknown } = checkObject(fields, "The arguments");
    if ("user" in given) checkId(given.user, "user");
    if (operation === "forget") checkErasure((({ user, ...rest }) => rest)(given));
    const body = toJson({ ...given, agent: this.agent });
    return (await this.#store.post(operation, body, checkTimeout(timeoutMs), signal)) as Answer<Name>;
  }

  /** True if every event with a receipt has reached the service, and none was lost since the last flush. */
  async flush(timeoutMs = 10_000): Promise<boolean> {
    return this.#sender.flush(checkTimeout(timeoutMs));
  }

  /** `flush`, after which whatever is left is counted as lost. */
  async close(timeoutMs = 5000): Promise<boolean> {
    return this.#sender.close(checkTimeout(timeoutMs));
  }

  counters(): Counters {
    return this.#sender.counters();
  }

  /** An undefined `user` is refused, or a bug would pool customers under the default one. */
  #scoped<Fields extends object>(fields: Fields): Fields & { agent: string; user: string } {
    const user = "user" in fields ? checkId(fields.user, "user") : this.#user;
    if (user === null) throw invalid("user is required, because requireUser is set.");
    return { ...fields, agent: this.agent, user };
  }

  async #query<Result extends { degraded: string | null }>(
    operation: "recall" | "context",
    query: Query,
    options: RecallOptions,
    nothing: Result,
  ): Promise<Result> {
    const { after, timeoutMs, strict = this.#strict, signal, ...fields } = checkObject(options, "options");
    const asked = this.#scoped({ ...fields, query: queryOf(query) });
    const deadline = performance.now() + checkTimeout(timeoutMs ?? (after ? CALL_MS : this.#timeoutMs));
    const left = () => Math.max(0, Math.round(deadline - performance.now()));
    let result: Result;
    try {
      const event =
        typeof after === "string" ? after : after && (await idOnceSent(after, left() / 2, signal));
      // The store's deadline is the earlier one, so that what it has found by then still arrives.
      const timeout = (left() - Math.min(left() / 4, 1000)) / 1000;
      const body = toJson({ ...asked, after: event, timeout });
      const answer = await this.#store.post(operation, body, left(), signal);
      if (!("degraded" in answer)) throw this.#store.stranger("with other JSON");
      result = answer as Result;
      if (after && !event) result.degraded ??= "The event that `after` names has not been sent.";
    } catch (error) {
      if (!isKind(error, "unavailable")) throw error;
      result = { ...nothing, degraded: error.message };
    }
    if (result.degraded && strict) throw new ResonanceError("unavailable", result.degraded);
    if (result.degraded) this.warnings.warn("degraded", `Recall is degraded. ${result.degraded}`);
    return result;
  }
}

/** The store would wait in vain for an event that was lost. */
async function idOnceSent(receipt: Receipt, ms: number, signal?: AbortSignal): Promise<string | null> {
  if (!(receipt.sent instanceof Promise)) throw invalid("after must be a receipt, or an event's id.");
  return !(await within(receipt.sent, ms, signal)) || (await receipt.sent) ? receipt.id : null;
}
