import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

/** A reply is text, or a call of a tool that takes no arguments. */
export type Script = (prompt: string) => string | { tool: string };

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** A model that needs no provider. Its script is given the prompt as JSON. */
export function scriptedModel(script: Script): MockLanguageModelV4 {
  function respond(prompt: unknown) {
    const reply = script(JSON.stringify(prompt));
    const part =
      typeof reply === "string"
        ? ({ type: "text", text: reply } as const)
        : ({
            type: "tool-call",
            toolCallId: crypto.randomUUID(),
            toolName: reply.tool,
            input: "{}",
          } as const);
    const finishReason = { unified: part.type === "text" ? "stop" : "tool-calls", raw: undefined } as const;
    return { part, finishReason };
  }

  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const { part, finishReason } = respond(prompt);
      return { content: [part], finishReason, usage, warnings: [] };
    },
    async doStream({ prompt }) {
      const { part, finishReason } = respond(prompt);
      const parts = part.type === "text" ? inPieces(part.text) : [part];
      return {
        stream: simulateReadableStream({ chunks: [...parts, { type: "finish", finishReason, usage }] }),
      };
    },
  });
}

function inPieces(text: string) {
  const deltas = text.split(/(?= )/).map((delta) => ({ type: "text-delta", id: "0", delta }) as const);
  return [{ type: "text-start", id: "0" } as const, ...deltas, { type: "text-end", id: "0" } as const];
}
