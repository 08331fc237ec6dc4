import assert from "node:assert/strict";
import { test } from "node:test";
import {
  generateText,
  jsonSchema,
  type ModelMessage,
  simulateReadableStream,
  stepCountIs,
  streamText,
  wrapLanguageModel,
} from "ai";
import { MockLanguageModelV4 } from "ai/test";
import type { Resonance } from "resonance-memory";
import { memoryMiddleware, type TurnOptions } from "resonance-memory/ai";
import { type Script, scriptedModel } from "../example/scripted-model.ts";
import { BLOCK, type Body, OUTAGE, type Reply, standIn } from "./stand-in.ts";

type Call = Parameters<typeof generateText>[0] & Parameters<typeof streamText>[0];

const ways = {
  generate: async (call: Call) => (await generateText(call)).text,
  stream: async (call: Call) => streamText({ ...call, onError() {} }).text,
};
const text = (words: string) => ({ type: "text", text: words });
const block = text(`\n\n${BLOCK}`);
const oneLookup: Script = (prompt) => (prompt.includes("tool-result") ? "It is fine." : { tool: "lookup" });
const toolLoop = (execute: () => Promise<unknown>) => ({
  tools: { lookup: { inputSchema: jsonSchema({ type: "object" }), execute } },
  stopWhen: stepCountIs(3),
});

function wrapped(memory: Resonance, script: Script, defaults: TurnOptions = { user: "ana" }) {
  const prompts: Body[] = [];
  const model = scriptedModel((prompt) => {
    prompts.push(JSON.parse(prompt));
    return script(prompt);
  });
  return { model: wrapLanguageModel({ model, middleware: memoryMiddleware(memory, defaults) }), prompts };
}

for (const [way, ask] of Object.entries(ways)) {
  test(`${way}: the block follows the last question, and only this turn is remembered`, async (t) => {
    const { memory, bodies, stored } = await standIn(t);
    const { model, prompts } = wrapped(memory, () => "It is Biscuit.", { user: "ana", max_tokens: 200 });
    const messages: ModelMessage[] = [
      { role: "user", content: "Hello" },
      { role: "assistant", content: "Hi" },
      { role: "user", content: "My cat?" },
    ];
    const providerOptions = { resonance: { user: "bob", session: "s1", metadata: { app: "web" } } };
    assert.equal(
      await ask({ model, instructions: "Be brief.", messages, providerOptions }),
      "It is Biscuit.",
    );
    assert.deepEqual(
      prompts[0].map((message: Body) => message.content),
      ["Be brief.", [text("Hello")], [text("Hi")], [text("My cat?"), block]],
    );
    const [{ timeout, ...asked }] = bodies("context");
    assert.deepEqual(asked, {
      agent: "default",
      user: "bob",
      session: "s1",
      max_tokens: 200,
      query: messages,
    });
    await memory.flush();
    const history = [messages[2], { role: "assistant", content: "It is Biscuit." }];
    assert.equal(stored.length, 1);
    assert.partialDeepStrictEqual(stored[0], { ...providerOptions.resonance, history, context: BLOCK });
  });

  test(`${way}: a tool loop recalls once, keeps its prefix and is remembered once`, async (t) => {
    const { memory, bodies, stored } = await standIn(t);
    const { model, prompts } = wrapped(memory, oneLookup);
    await ask({ model, prompt: "My cat?", ...toolLoop(async () => "a result") });
    await memory.flush();
    assert.deepEqual([prompts.length, bodies("context").length], [2, 1]);
    assert.deepEqual(prompts[1][0], prompts[0][0]);
    assert.deepEqual(
      stored.map((event) => event.history.map((message: Body) => message.content)),
      [["My cat?", "It is fine."]],
    );
  });

  test(`${way}: no failure of memory fails the call`, async (t) => {
    const failures: Reply[] = [
      OUTAGE,
      "drop",
      "hang",
      [401, { error: "access", detail: "The key is wrong." }],
    ];
    for (const failure of failures) {
      const { memory, warnings } = await standIn(t, () => failure, { strict: true, timeoutMs: 50 });
      const { model, prompts } = wrapped(memory, () => "Hi");
      assert.equal(await ask({ model, prompt: "Hello" }), "Hi");
      assert.deepEqual([prompts[0][0].content, memory.counters().buffered], [[text("Hello")], 1]);
      assert.ok(warnings.length);
    }
  });

  test(`${way}: the model's failure is the caller's, and is not remembered`, async (t) => {
    const { memory } = await standIn(t);
    const { model } = wrapped(memory, () => assert.fail("The model is down."));
    await assert.rejects(ask({ model, prompt: "Hello" }));
    assert.equal(memory.counters().accepted, 0);
  });

  test(`${way}: a user who is undefined gets nobody's memory`, async (t) => {
    const { memory, requests, warnings } = await standIn(t);
    const { model } = wrapped(memory, () => "Hi");
    assert.equal(
      await ask({ model, prompt: "Hello", providerOptions: { resonance: { user: undefined } } }),
      "Hi",
    );
    assert.deepEqual([requests, memory.counters().accepted], [[], 0]);
    assert.match(String(warnings), /without memory. user must be/);
  });
}

test("a stream that breaks off or reports an error is passed on, and is not remembered", async (t) => {
  const { memory } = await standIn(t);
  const start = { type: "text-delta", id: "0", delta: "It is" };
  const finish = (unified: string) => ({ type: "finish", finishReason: { unified } });
  const streams: Body[] = [[start], [start, finish("error")], [start, { type: "error" }, finish("other")]];
  for (const chunks of streams) {
    const model = new MockLanguageModelV4({ doStream: { stream: simulateReadableStream({ chunks }) } });
    const prompt: Body = [{ role: "user", content: [text("Hello")] }];
    const { stream } = await wrapLanguageModel({ model, middleware: memoryMiddleware(memory) }).doStream({
      prompt,
    });
    const passed: unknown[] = [];
    await stream.pipeTo(new WritableStream({ write: (part) => void passed.push(part) }));
    assert.deepEqual(passed, chunks);
  }
  assert.equal(memory.counters().accepted, 0);
});

test("a stream that the caller aborts is remembered once, with its text so far", async (t) => {
  const { memory, stored } = await standIn(t);
  const { model } = wrapped(memory, () => `It is${" very".repeat(500)} long.`);
  const stop = new AbortController();
  await streamText({
    model,
    prompt: "Hello",
    abortSignal: stop.signal,
    onChunk: ({ chunk }) => {
      if (chunk.type === "text-delta") stop.abort();
    },
  }).consumeStream();
  await memory.flush();
  assert.deepEqual([stored.length, stored[0].history[0].content], [1, "Hello"]);
  assert.match(stored[0].history[1].content, /^It( is)?( very)*$/);
});

test("a message's cache breakpoint stays before the block", async (t) => {
  const { model, prompts } = wrapped((await standIn(t)).memory, () => "Hi");
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  await generateText({ model, messages: [{ role: "user", content: "Hello", providerOptions }] });
  assert.deepEqual(prompts[0], [
    { role: "user", content: [text("Hello")], providerOptions },
    { role: "user", content: [block] },
  ]);
});

test("a shared memory that is read is given the turn only if that is asked for", async (t) => {
  const { memory, bodies, stored } = await standIn(t);
  const { model } = wrapped(memory, () => "Hi", { shared: ["handbook", "acme"] });
  await generateText({ model, prompt: "Hello" });
  await generateText({ model, prompt: "Hello", providerOptions: { resonance: { shareWith: ["acme"] } } });
  await memory.flush();
  assert.deepEqual(bodies("context")[0].shared, ["handbook", "acme"]);
  assert.deepEqual([stored[0].shared, stored[1].shared], [undefined, ["acme"]]);
});

test("an erasure in mid-turn covers that turn, and its block is recalled again", async (t) => {
  const { memory, bodies, stored } = await standIn(t);
  const { model } = wrapped(memory, oneLookup);
  await generateText({ model, prompt: "Forget me", ...toolLoop(() => memory.forget("ana")) });
  await memory.flush();
  assert.equal(bodies("context").length, 2);
  assert.ok(stored[0].submitted < bodies("forget")[0].submitted);
});

test("users who ask the same at the same time keep their own blocks", async (t) => {
  const { memory } = await standIn(t, (operation, { user }) =>
    operation === "context" ? [200, { context: `of ${user}`, degraded: null }] : undefined,
  );
  const { model } = wrapped(memory, (prompt) =>
    prompt.includes("tool-result") ? String(prompt.match(/of \w+/)) : { tool: "lookup" },
  );
  const as = (user: string) => ({ model, prompt: "Hi", providerOptions: { resonance: { user } } });
  const replies = ["ana", "bob"].map((user) => ways.generate({ ...as(user), ...toolLoop(async () => 1) }));
  assert.deepEqual(await Promise.all(replies), ["of ana", "of bob"]);
});
