/** The little that the client must read of a chat's messages. The store reads what is remembered. */

import { invalid } from "./arguments.ts";
import type { ChatMessage, Query } from "./types.ts";

export type Spoken = { role: "user" | "assistant"; content: string };

const QUERY_MESSAGES = 8;
const END_CHARS = 4000;
const ROLES: Record<string, Spoken["role"]> = { user: "user", assistant: "assistant", model: "assistant" };
const TEXT_TYPES: unknown[] = [undefined, "text", "input_text", "output_text"];

/** What the user and the assistant said in words. */
export function spoken(messages: readonly ChatMessage[]): Spoken[] {
  return messages.flatMap((message) => {
    if (!message?.role && (!message?.type || "content" in message || "lc" in message)) {
      throw invalid("A message must have a role.");
    }
    const role = ROLES[message.role ?? ""];
    const content = role ? textOf(message.parts ?? message.content) : "";
    return role && content.trim() ? [{ role, content }] : [];
  });
}

export function textOf(content: unknown, separator = "\n"): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .filter((part) => typeof part?.text === "string" && TEXT_TYPES.includes(part.type) && !part.thought)
    .map((part) => part.text)
    .join(separator);
}

export function queryOf(query: Query): string | Spoken[] {
  if (typeof query === "string") return query;
  if (!Array.isArray(query)) throw invalid("query must be a string or a list of messages.");
  const latest = spoken(query).slice(-QUERY_MESSAGES);
  return latest.map(({ role, content }) => ({ role, content: ends(content) }));
}

/** Around a long paste, the question is at one end or the other. */
function ends(text: string): string {
  return text.length <= 2 * END_CHARS ? text : `${text.slice(0, END_CHARS)}\n${text.slice(-END_CHARS)}`;
}

/** For `JSON.stringify`, which would write an image's bytes as millions of numbers. */
export function withoutBytes(this: Record<string, unknown>, name: string, value: unknown): unknown {
  return ArrayBuffer.isView(this[name]) ? "" : value;
}
