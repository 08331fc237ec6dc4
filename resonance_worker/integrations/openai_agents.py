"""Memory for a run of the OpenAI Agents SDK: recalled before the model is called, remembered afterwards."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from agents import Agent, ItemHelpers, RunConfig, Runner, RunResult, RunState, TResponseInputItem
from agents.result import RunResultBase
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from pydantic_core import to_json

from producer.contract.arguments import UNSET, Unset
from producer.memory import BaseMemory
from resonance_worker.integrations.history import asked_in, last_turn, query_of

__all__ = ["MemoryTurn"]


class MemoryTurn:
    """One run's use of a memory. Make one for each run.

    Remembering is not a hook, because the SDK calls hooks before the output guardrails have spoken.
    """

    def __init__(
        self,
        memory: BaseMemory,
        *,
        user: str | Unset = UNSET,
        session: str | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self._memory = memory
        self._scope: dict[str, Any] = {"session": session} | ({} if user is UNSET else {"user": user})
        self._max_tokens = max_tokens
        self._asked: list[dict[str, Any]] = []
        self._block: str | None = None
        self._filter: CallModelInputFilter | None = None

    async def run(
        self,
        agent: Agent[Any],
        input: str | list[TResponseInputItem] | RunState[Any],
        *,
        run_config: RunConfig | None = None,
        **options: Any,
    ) -> RunResult:
        """`Runner.run`, with the same options, between a recall and a remember."""
        result = await Runner.run(agent, input, run_config=self.run_config(run_config), **options)
        if result.final_output is not None and not self._asked:
            await self._recover_question(result)
        await asyncio.to_thread(self.remember, result)
        return result

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """A copy of `base` that adds the context block to the instructions of every model call."""
        base = base or RunConfig()
        self._asked, self._block, self._filter = [], None, base.call_model_input_filter

        async def with_memory(call: CallModelData[Any]) -> ModelInputData:
            # The caller's own filter goes first, so that what it redacts is not remembered either.
            return await self._with_block(await _filtered(call, base.call_model_input_filter))

        return replace(base, call_model_input_filter=with_memory)

    def remember(self, result: RunResultBase) -> Any:
        """Remember what was asked, and the final output. A run that awaits an approval has none yet."""
        if (output := result.final_output) is None:
            return None
        if not self._asked:
            # The filter may be a coroutine, and this may be called in a running event loop.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, self._recover_question(result)).result()
        text = output if isinstance(output, str) else to_json(output, fallback=str).decode()
        messages = [*self._asked, {"role": "assistant", "content": text}]
        return self._memory.remember({"messages": messages, "context": self._block, **self._scope})

    async def _recover_question(self, result: RunResultBase) -> None:
        """A resumed run may never show the model its question: the server has it, or a tool ends the run."""
        data = ModelInputData(ItemHelpers.input_to_new_input_list(result.input), instructions=None)
        call = CallModelData(data, result.last_agent, result.context_wrapper.context)
        self._asked = asked_in(last_turn((await _filtered(call, self._filter)).input))

    async def _with_block(self, data: ModelInputData) -> ModelInputData:
        """One recall serves the whole run, through its tool calls and handoffs."""
        if self._block is None:
            self._asked = asked_in(last_turn(data.input))
            self._block = await self._memory.acontext(query_of(data.input), self._max_tokens, **self._scope)
        return replace(data, instructions="\n\n".join(filter(None, (data.instructions, self._block))) or None)


async def _filtered(call: CallModelData[Any], own_filter: CallModelInputFilter | None) -> ModelInputData:
    data = own_filter(call) if own_filter else call.model_data
    return await data if inspect.isawaitable(data) else data
