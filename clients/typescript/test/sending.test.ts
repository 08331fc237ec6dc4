import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { Resonance } from "resonance-memory";
import { type Body, OUTAGE, type Reply, standIn } from "./stand-in.ts";

const said = (events: Body[]) => events.map((event) => event.user_input);

test("events leave in order, in batches, each stamped later than the last", async (t) => {
  const { memory, requests, stored } = await standIn(t, undefined, { agent: "shop", apiKey: "key\n" });
  const texts = Array.from({ length: 1200 }, (_, n) => `Message ${n}`);
  for (const text of texts) memory.rememberInteraction(text, "Noted.");
  assert.equal(await memory.flush(), true);
  assert.deepEqual(said(stored), texts);
  assert.deepEqual([requests.length, requests[0]?.key, stored[0].agent], [3, "Bearer key", "shop"]);
  assert.ok(stored.every((event, n) => !n || event.submitted > stored[n - 1].submitted));
  assert.deepEqual(memory.counters(), { accepted: 1200, sent: 1200, buffered: 0, lost: {} });
});

test("whatever the failure, a retry repeats the event as it was when it was remembered", async (t) => {
  const wrongKey: Reply = [401, { error: "access", detail: "The key is wrong." }];
  const failures: Reply[] = ["drop", OUTAGE, wrongKey, [404, "Not here"], [200, {}]];
  const { memory, bodies, warnings } = await standIn(t, () => failures.shift());
  const metadata = { plan: "free" };
  const receipt = memory.rememberInteraction("Private words", "Noted.", { metadata });
  metadata.plan = "changed";
  while (!(await memory.flush(20)));
  assert.deepEqual(bodies("events"), Array(6).fill(bodies("events")[0]));
  assert.partialDeepStrictEqual(bodies("events")[0].events[0], {
    id: receipt?.id,
    metadata: { plan: "free" },
  });
  assert.equal(warnings.length, 1);
  assert.match(String(warnings), /kept for a retry/);
});

for (const [status, error] of [
  [422, "invalid_input"],
  [413, "limit"],
  [403, "access"],
] as const) {
  test(`an event refused with ${status} is counted, and the rest of its batch is sent`, async (t) => {
    const refusal: Reply = [status, { error, detail: "events[0]: No." }];
    const { memory, stored } = await standIn(t, (_, { events }) =>
      said(events).includes("bad") ? refusal : undefined,
    );
    const receipts = ["a", "bad", "b", "c", "bad"].map((text) => memory.rememberInteraction(text, ""));
    assert.deepEqual(await Promise.all([memory.flush(), memory.flush()]), [false, false]);
    assert.deepEqual(await Promise.all(receipts.map((one) => one?.sent)), [true, false, true, true, false]);
    assert.deepEqual([said(stored), memory.counters().lost], [["a", "b", "c"], { rejected: 2 }]);
    assert.equal(await memory.flush(), true);
  });
}

test("the buffer is bounded, and every loss is counted and reported without its text", async (t) => {
  const { memory, warnings } = await standIn(t, () => "hang", {
    maxBufferedEvents: 2,
    maxBufferedBytes: 2000,
  });
  const remember = (text: string, fields = {}) =>
    memory.rememberInteraction(text, "Private", fields) !== null;
  const sizes = [2000, 1200, 1200, 1, 1];
  assert.deepEqual(
    sizes.map((size) => remember("x".repeat(size))),
    [false, true, false, true, false],
  );
  const bad = [{ user: undefined }, { user: "" }, { user: 7 }, { metadata: { id: 1n } }];
  assert.ok(bad.every((fields) => !remember("Private", fields)));
  assert.equal(memory.remember(null as never), null);
  assert.equal(await memory.close(20), false);
  assert.equal(remember("Late"), false);
  const lost = { over_limit: 1, buffer_full: 2, invalid: 5, unsent: 2, closed: 1 };
  assert.deepEqual(memory.counters(), { accepted: 2, sent: 0, buffered: 0, lost });
  assert.equal(warnings.length, 5);
  assert.doesNotMatch(String(warnings), /Private/);
});

test("an image's bytes are not sent with a history", async (t) => {
  const { memory, stored } = await standIn(t);
  const images = [new Uint8Array(9), Buffer.alloc(9)].map((image) => ({ type: "image", image }));
  const receipt = memory.remember([{ role: "user", content: images }]);
  await receipt?.sent;
  assert.deepEqual(stored[0].history[0].content, Array(2).fill({ type: "image", image: "" }));
  assert.equal(receipt?.id, "from-its-text");
});

test("an erasure is stamped after what came before it, even by a clock that was then set back", async (t) => {
  const { memory, stored, bodies } = await standIn(t);
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 60_000 });
  memory.rememberInteraction("Before", "");
  await memory.forget("ana");
  memory.rememberInteraction("After", "");
  t.mock.timers.reset();
  await memory.forget("ana");
  await memory.flush();
  const [first, second] = bodies("forget").map((body) => body.submitted);
  assert.ok(stored[0].submitted < first && first < stored[1].submitted && stored[1].submitted <= second);
});

test("a script that just ends sends its events, or in an outage ends and says what it lost", async (t) => {
  const run = (url: string) => {
    const script = `import { Resonance } from "resonance-memory";
      new Resonance({ url: "${url}" }).rememberInteraction("Hello", "Hi");`;
    return promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script]);
  };
  const failures = [OUTAGE];
  const [brief, down] = [await standIn(t, () => failures.pop()), await standIn(t, () => OUTAGE)];
  const [, { stderr }] = await Promise.all([run(brief.url), run(down.url)]);
  assert.deepEqual(said(brief.stored), ["Hello"]);
  assert.match(stderr, /not remembered \(unsent/);
});

test("a mistake in the options is refused at once, without quoting a secret", () => {
  const mistakes = [
    { url: "localhost:7380" },
    { url: "http://ana:secret@localhost" },
    { apiKey: "sec\nsecret" },
    { agent: undefined },
    { timeoutMs: Number.NaN },
    { maxBufferedEvents: 0 },
  ];
  for (const options of mistakes) {
    assert.throws(() => new Resonance(options), { kind: "invalid_input", message: /^(?!.*secret)/s });
  }
});
