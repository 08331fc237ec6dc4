/** Against the real service at RESONANCE_URL. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { UIMessage } from "ai";
import { Resonance, type ResonanceOptions } from "resonance-memory";

assert.ok(process.env.RESONANCE_URL, "Set RESONANCE_URL to a service that these tests may write to.");

const agent = crypto.randomUUID();

function client(options: ResonanceOptions = {}) {
  const user = crypto.randomUUID();
  return { user, memory: new Resonance({ agent, user, timeoutMs: 60_000, onWarning() {}, ...options }) };
}

test("what is remembered is recalled, for its user alone", async () => {
  const { memory } = client({ strict: true });
  const at = new Date("2025-03-01T09:30:00Z");
  const bad = memory.rememberInteraction("Hello", "Hi", { at: "not a time" });
  const after = memory.rememberInteraction("I moved to Lisbon \ud83d", "How is the flat?", { at });
  const { episodes } = await memory.recall("Lisbon", { after, since: new Date(0) });
  assert.partialDeepStrictEqual(episodes[0], {
    event_id: after?.id,
    at: "2025-03-01T09:30:00Z",
    role: "user",
  });
  assert.match(await memory.context([{ role: "user", content: "Where do I live?" }]), /Lisbon/);
  assert.equal(await memory.context("Where do I live?", { user: "another" }), "");
  assert.deepEqual([await bad?.sent, memory.counters().lost], [false, { rejected: 1 }]);
});

test("the AI SDK's history can be sent at every turn", async () => {
  const { memory, user } = client({ strict: true });
  const history = ["Be brief.", "Is Porto rainy?", "Often.", "And Faro?", "Seldom."].map(
    (text, n): UIMessage => ({
      id: String(n),
      role: n ? (n % 2 ? "user" : "assistant") : "system",
      parts: [{ type: "text", text }],
    }),
  );
  await memory.recall("Porto", { after: memory.remember(history.slice(0, 3)) });
  await memory.recall("Faro", { after: memory.remember(history) });
  assert.partialDeepStrictEqual(await memory.call("stats", { user }), { events: 2, messages: 4 });
});

test("an event whose answer was lost is stored once, and one that an erasure overtook is not stored", async () => {
  let network = "loses answers";
  const { memory, user } = client({
    async fetch(url, request) {
      if (!String(url).endsWith("events") || network === "works") return fetch(url, request);
      if (network === "loses answers") {
        await fetch(url, request);
        network = "works";
      }
      throw new TypeError("fetch failed");
    },
  });
  await memory.recall("cat", { after: memory.rememberInteraction("I have a cat", "Nice.") });
  network = "is down";
  const overtaken = memory.rememberInteraction("I have a dog", "Nice.");
  assert.equal((await memory.forget(user)).events, 1);
  const later = memory.rememberInteraction("I have a parrot", "Nice.");
  network = "works";
  assert.equal(await memory.flush(), true);
  await memory.call("pending", { user, ids: [String(overtaken?.id), String(later?.id)], timeout: 50 });
  const { episodes } = await memory.recall("I have a pet", { role: "user" });
  assert.deepEqual(
    episodes.map((episode) => episode.text),
    ["I have a parrot"],
  );
});

test("notes are added, found, changed and deleted", async () => {
  const { memory } = client();
  const { id } = await memory.addNote("The boiler was serviced in March", { importance: 0.7 });
  assert.equal(
    (await memory.updateNote(id, { content: "The boiler was serviced in April" })).importance,
    0.7,
  );
  assert.match(String((await memory.searchNotes("heating maintenance"))[0]?.content), /April/);
  assert.deepEqual([await memory.deleteNote(id), await memory.searchNotes()], [true, []]);
  await assert.rejects(memory.updateNote(id, { importance: 1 }), { kind: "not_found" });
  // @ts-expect-error The types come from the schema, which has no such field.
  await assert.rejects(memory.addNote("Likes tea", { importanse: 1 }), { kind: "invalid_input" });
});
