/** Memory for the AI SDK. With `resonance up` running: `node example/chat.ts`. */

import { generateText, streamText, wrapLanguageModel } from "ai";
import { Resonance } from "resonance-memory";
import { memoryMiddleware } from "resonance-memory/ai";
import { scriptedModel } from "./scripted-model.ts";

// It knows the cat's name only if the prompt holds it. Put your provider's model in its place.
const catLover = scriptedModel((prompt) => (prompt.includes("Biscuit") ? "Biscuit!" : "I do not know."));

const memory = new Resonance({ agent: process.argv[2] ?? "assistant" });
const model = wrapLanguageModel({ model: catLover, middleware: memoryMiddleware(memory) });
const as = (user: string) => ({ model, providerOptions: { resonance: { user } } });

console.log((await generateText({ ...as("ana"), prompt: "My cat is called Biscuit." })).text);

// Remembering goes on in the background. A person takes longer to type than it needs, but a script must wait.
while (!(await memory.call("stats", { user: "ana" })).events) {
  await new Promise((resolve) => setTimeout(resolve, 100));
}

// Each question starts with an empty history, so only memory can answer it, and only for Ana.
for (const user of ["ana", "bob"]) {
  console.log(await streamText({ ...as(user), prompt: "What is my cat called?" }).text);
}

await memory.forget("ana");
console.log((await generateText({ ...as("ana"), prompt: "What is my cat called?" })).text);
await memory.close();
