/** Middleware for Vercel's AI SDK. Only types come from `ai`, so nothing is imported from it at run time. */

import type { LanguageModelMiddleware } from "ai";
import type { Resonance } from "./client.ts";
import { reasonOf } from "./errors.ts";
import { textOf } from "./messages.ts";
import { beginTurn, type Turn, type TurnOptions } from "./turns.ts";

export type { TurnOptions };

type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type Prompt = Params["prompt"];
type Part = { type: string; providerExecuted?: boolean; delta?: string; finishReason?: FinishReason };
type FinishReason = string | { unified: string };

/**
 * Gives each call its block, and remembers the turn once the model has answered. Nothing that goes wrong with
 * memory fails the call. A call's `providerOptions.resonance` overrides `defaults`.
 */
export function memoryMiddleware(memory: Resonance, defaults: TurnOptions = {}): LanguageModelMiddleware {
  async function begin(given: Params): Promise<{ params: Params; turn: Turn | null }> {
    const options = { ...defaults, ...given.providerOptions?.resonance };
    const turn = await beginTurn(memory, given.prompt, options, given.abortSignal).catch((error) => {
      memory.warnings.warn("turn", `The call goes on without memory. ${reasonOf(error)}`);
      return null;
    });
    return { params: turn?.block ? { ...given, prompt: withBlock(given.prompt, turn) } : given, turn };
  }

  return {
    specificationVersion: "v3",

    async wrapGenerate({ model, params: given }) {
      const { params, turn } = await begin(given);
      const result = await model.doGenerate(params);
      if (isAnswer(result.finishReason) && !result.content.some(leavesTurnOpen)) {
        turn?.end(textOf(result.content, ""));
      }
      return result;
    },

    async wrapStream({ model, params: given }) {
      const { params, turn } = await begin(given);
      const result = await model.doStream(params);
      return turn
        ? { ...result, stream: result.stream.pipeThrough(remembering(turn, given.abortSignal)) }
        : result;
    },
  };
}

/** After the user's last words, so that all before it is the same from turn to turn and stays in the cache. */
function withBlock(prompt: Prompt, { block, place }: Turn): Prompt {
  const part = { type: "text", text: `\n\n${block}` } as const;
  return prompt.flatMap((message, index): Prompt => {
    if (index !== place || message.role !== "user") return [message];
    // A message's options may mark its end as the cache's breakpoint, which must stay before the block.
    if (message.providerOptions) return [message, { role: "user", content: [part] }];
    return [{ ...message, content: [...message.content, part] }];
  });
}

function remembering<Chunk extends Part>(turn: Turn, signal?: AbortSignal): TransformStream<Chunk, Chunk> {
  let reply = "";
  let isDue = true;
  // Whoever stops a reply in the middle has still said their part, and has read the rest so far.
  const stopped = () => reply && end(true);
  const end = (isAnswered: boolean) => {
    signal?.removeEventListener("abort", stopped);
    if (isAnswered && isDue) turn.end(reply);
    isDue = false;
  };
  signal?.addEventListener("abort", stopped);
  return new TransformStream({
    transform(part, output) {
      if (part.type === "text-delta") reply += part.delta;
      isDue &&= !leavesTurnOpen(part);
      // Before it is passed on, so that a `flush` in the SDK's own callbacks finds the event.
      if (part.type === "finish") end(isAnswer(part.finishReason));
      output.enqueue(part);
    },
    flush: () => end(false),
  });
}

function leavesTurnOpen(part: Part): boolean {
  const awaitsResult = part.type === "tool-call" && !part.providerExecuted;
  return awaitsResult || part.type === "tool-approval-request" || part.type === "error";
}

function isAnswer(reason: FinishReason | undefined): boolean {
  return !["error", "interrupted"].includes(typeof reason === "object" ? reason.unified : String(reason));
}
