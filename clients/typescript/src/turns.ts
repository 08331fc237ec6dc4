/** One turn of a conversation: recalled for once, through any number of tool calls, and remembered once. */

import { checkId } from "./arguments.ts";
import type { Resonance } from "./client.ts";
import { reasonOf } from "./errors.ts";
import { queryOf, type Spoken, spoken } from "./messages.ts";
import { stamp } from "./time.ts";
import type { ChatMessage, ContextOptions, EventFields } from "./types.ts";

const MOST_OPEN_TURNS = 1000;
const BLOCK_KEPT_MS = 5 * 60_000;

/** Whose call it is, and how to recall for it. */
export interface TurnOptions
  extends Pick<ContextOptions, "user" | "session" | "time_zone" | "max_tokens" | "timeoutMs"> {
  /** Shared memories to recall from. The turn is not given to them. */
  shared?: string[];
  /** Shared memories to give the turn to. */
  shareWith?: string[];
  /** Stored with the turn. It filters nothing. */
  metadata?: EventFields["metadata"];
}

interface Recalled {
  block: string;
  submitted: string;
  erasures: number;
  expires: number;
}

export interface Turn {
  block: string;
  /** The place in the prompt of the user's last message. */
  place: number;
  end(reply: string): void;
}

/** Kept by client, since a program may make its middleware anew for each request. */
const openTurns = new WeakMap<Resonance, Map<string, Recalled>>();

/** Null if the user has said nothing. */
export async function beginTurn(
  memory: Resonance,
  prompt: readonly ChatMessage[],
  { shared, shareWith, metadata, max_tokens, timeoutMs, ...scope }: TurnOptions,
  signal?: AbortSignal,
): Promise<Turn | null> {
  if ("user" in scope) checkId(scope.user, "user");
  const place = prompt.findLastIndex((message) => message.role === "user");
  const { asked, query } = question(prompt, place);
  if (!asked.length) return null;
  const open = openTurns.get(memory) ?? new Map<string, Recalled>();
  openTurns.set(memory, open);
  const key = JSON.stringify([scope, shared, max_tokens, queryOf(query)]);
  const begun = place < prompt.length - 1 ? open.get(key) : undefined;
  // Stamped now, so that a `forget` while the model answers covers this turn too.
  const submitted = begun?.submitted ?? stamp();
  const { erasures } = memory;
  // Within a tool loop the block must not change, or every step would miss the provider's cache.
  const recalled =
    begun?.erasures === erasures && begun.expires > performance.now()
      ? begun
      : {
          block: await blockFor(memory, query, { ...scope, shared, max_tokens, timeoutMs, signal }),
          expires: performance.now() + BLOCK_KEPT_MS,
          submitted,
          erasures,
        };
  keep(open, key, recalled);
  const end = (reply: string) => {
    open.delete(key);
    const said = [...asked, ...spoken([...prompt.slice(place + 1), { role: "assistant", content: reply }])];
    memory.remember(said, {
      ...scope,
      shared: shareWith,
      metadata,
      submitted,
      id: crypto.randomUUID(),
      context: recalled.block,
    });
  };
  return { block: recalled.block, place, end };
}

/** The user's latest messages, and those after the exchange before them, to which "the second one" may refer. */
function question(prompt: readonly ChatMessage[], place: number): { asked: Spoken[]; query: Spoken[] } {
  const start = prompt.slice(0, place + 1).findLastIndex((message) => message.role !== "user") + 1;
  const asked = spoken(prompt.slice(start, place + 1));
  const earlier = prompt.slice(0, start).findLastIndex((message) => message.role === "user");
  return { asked, query: [...spoken(prompt.slice(Math.max(0, earlier), start)), ...asked] };
}

/** A key that may only write still has the turn remembered. */
async function blockFor(memory: Resonance, query: Spoken[], options: ContextOptions): Promise<string> {
  try {
    return await memory.context(query, { ...options, strict: false });
  } catch (error) {
    if (!options.signal?.aborted) memory.warnings.warn("recall", `The call has no block. ${reasonOf(error)}`);
    return "";
  }
}

function keep(open: Map<string, Recalled>, key: string, recalled: Recalled): void {
  open.delete(key);
  open.set(key, recalled);
  for (const oldest of open.keys()) {
    if (open.size <= MOST_OPEN_TURNS) break;
    open.delete(oldest);
  }
}
