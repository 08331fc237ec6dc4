"""Two LangGraph nodes: one recalls before the model, and the other remembers after it."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NotRequired

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import MessagesState
from langgraph.runtime import Runtime

from producer.contract.conversation import spoken_messages
from producer.contract.exchange_ids import numbered
from producer.contract.former_ids import former_messages
from producer.memory import BaseMemory
from resonance_worker.integrations.history import last_turn, query_of

__all__ = ["MemoryNodes", "MemoryState"]


class MemoryState(MessagesState):
    """`memory` is the context block for this turn, for the model's node to put in its system prompt."""

    memory: NotRequired[str]


class MemoryNodes:
    """The user is `user_key` in the run's context, or else its `configurable`. The session is the thread."""

    def __init__(
        self, memory: BaseMemory, *, user_key: str = "user_id", max_tokens: int | None = None
    ) -> None:
        self._memory = memory
        self._user_key = user_key
        self._max_tokens = max_tokens

    def recall(self, state: MemoryState, *, config: RunnableConfig, runtime: Runtime[Any]) -> dict[str, str]:
        query = query_of(state["messages"])
        return {"memory": self._memory.context(query, self._max_tokens, **self._scope(config, runtime))}

    def remember(
        self, state: MemoryState, *, config: RunnableConfig, runtime: Runtime[Any]
    ) -> dict[str, str]:
        turn, scope = last_turn(state["messages"]), self._scope(config, runtime)
        if spoken := spoken_messages(turn):
            event_id = _turn_id(turn, scope["session"])
            # Numbered as a history's are, so that a turn that was forgotten stays so when it is replayed.
            said = numbered(spoken, event_id, 1)
            self._memory.remember({"id": event_id, "messages": said, "context": state.get("memory"), **scope})
        # The block is for one turn. Left in the state, it would be shown again after a `forget`.
        return {"memory": ""}

    def _scope(self, config: RunnableConfig, runtime: Runtime[Any]) -> dict[str, Any]:
        configurable = config.get("configurable", {})
        thread = configurable.get("thread_id")
        scope = {"session": None if thread is None else str(thread)}
        if not isinstance(runtime.context, Mapping) and hasattr(runtime.context, self._user_key):
            return {**scope, "user": getattr(runtime.context, self._user_key)}
        for source in (runtime.context, configurable):
            if isinstance(source, Mapping) and self._user_key in source:
                return {**scope, "user": source[self._user_key]}
        return scope


def _turn_id(turn: Sequence[AnyMessage], session: str | None) -> str:
    """The same when a node is retried or replayed from a checkpoint, so the turn is counted once."""
    identity = [session, [message.id for message in turn], [one["content"] for one in former_messages(turn)]]
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
