import assert from "node:assert/strict";
import { test } from "node:test";
import { OUTAGE, type Reply, standIn } from "./stand-in.ts";

const outages: Reply[] = [OUTAGE, "drop", "hang", [502, "Bad gateway"], [200, { hello: 1 }]];

for (const outage of outages) {
  test(`recall is empty and says why, or rejects if strict, on ${JSON.stringify(outage)}`, async (t) => {
    const { memory, warnings } = await standIn(t, () => outage, { timeoutMs: 50 });
    const found = await memory.recall("cat");
    assert.deepEqual(found.episodes, []);
    assert.deepEqual(warnings, [`Recall is degraded. ${found.degraded}`]);
    assert.equal(await memory.context("cat"), "");
    await assert.rejects(memory.context("cat", { strict: true }), { kind: "unavailable" });
  });
}

test("a wrong key always rejects, and so does the caller's own abort", async (t) => {
  const { memory } = await standIn(t, () => [401, { error: "access", detail: "The key is wrong." }]);
  await assert.rejects(memory.recall("cat"), { kind: "access", message: "The key is wrong." });
  await assert.rejects(memory.recall("cat", { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("a value that is undefined never widens an erasure or pools users", async (t) => {
  const { memory, requests } = await standIn(t);
  const missing = undefined as never;
  const calls = [
    memory.forget(missing),
    memory.forget("ana", missing),
    memory.forget("ana", { session: missing }),
    memory.forget("ana", { dry_run: missing } as never),
    memory.call("forget", { user: "ana", event_id: missing }),
    memory.call("prune", { user: missing }),
    memory.recall("cat", { user: missing }),
    memory.addNote("Likes cats", { user: missing }),
  ];
  await Promise.all(calls.map((call) => assert.rejects(call, { kind: "invalid_input" })));
  assert.deepEqual(requests, []);
});

test("requireUser refuses a call that names none", async (t) => {
  const { memory } = await standIn(t, undefined, { requireUser: true });
  await assert.rejects(memory.searchNotes("cat"), /user is required/);
  assert.equal(memory.rememberInteraction("Hello", "Hi"), null);
});

test("a list of messages is asked as the last eight that were spoken", async (t) => {
  const { memory, bodies } = await standIn(t);
  await memory.context([
    ...Array(20).fill({ role: "user", content: "Old" }),
    { role: "system", content: "Be brief." },
    { role: "model", parts: [{ text: "Hmm", thought: true }, { text: "Yes?" }] },
    { type: "function_call" },
    { role: "user", parts: [{ type: "file" }, { type: "text", text: `${"x".repeat(200_000)} Why?` }] },
  ]);
  const [{ query }] = bodies("context");
  assert.deepEqual([query.length, query[6]], [8, { role: "assistant", content: "Yes?" }]);
  assert.match(query[7].content, /^x{4000}\nx+ Why\?$/);
  await assert.rejects(memory.context([{ type: "human", content: "Hi" }]), /must have a role/);
});

test("recall does not wait for an event that was lost", async (t) => {
  const refusal: Reply = [422, { error: "invalid_input", detail: "No." }];
  const { memory, bodies } = await standIn(t, (operation) => (operation === "events" ? refusal : undefined));
  const { degraded } = await memory.contextBlock("cat", { after: memory.rememberInteraction("Hello", "Hi") });
  assert.match(String(degraded), /has not been sent/);
  assert.equal(bodies("context")[0].after, null);
});
