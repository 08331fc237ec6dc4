"""One turn of a conversation: recalled for once, through any number of tool calls, and remembered once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from producer.contract.arguments import UNSET, new_id
from producer.contract.conversation import exchanges, spoken_messages
from producer.contract.errors import ResonanceError
from producer.contract.messages import field_of
from producer.delivery.batch_sender import EventCounts
from producer.wrapper import prompts
from producer.wrapper.apis import Api, Reply

_RECENT_ITEMS = 40
_MOST_OPEN_TURNS = 1000


@dataclass(slots=True)
class Turn:
    """`query` is the question after the exchange before it, and `block` is None until it is recalled."""

    scope: dict[str, Any]
    query: list[dict[str, Any]]
    said: list[dict[str, Any]]
    block: str | None = None


class OpenTurns:
    """Turns that wait for a tool's result. Past the bound, the oldest is let go."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._turns: OrderedDict[Hashable, Turn] = OrderedDict()

    def keep(self, key: Hashable, turn: Turn) -> None:
        with self._lock:
            self._turns[key] = turn
            if len(self._turns) > _MOST_OPEN_TURNS:
                self._turns.popitem(last=False)

    def get(self, key: Hashable) -> Turn | None:
        return self._turns.get(key)

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._turns.pop(key, None)


class Call:
    """One request to the model. Its `turn` is None if it holds nothing that the user said."""

    def __init__(
        self, api: Api, body: Mapping[str, Any], scope: Mapping[str, Any], open_turns: OpenTurns
    ) -> None:
        self._api, self._body, self._open = api, body, open_turns
        self.reply = Reply()
        self._items = prompts.items_of(api, body)
        self._place = prompts.question_in(self._items)
        conversation = body.get("conversation")
        self._conversation = field_of(conversation, "id") or conversation or None
        previous = body.get("previous_response_id") or field_of(body.get("thread"), "previous_message_id")
        self._key: Hashable = self._conversation or previous or None
        self.turn = self._open.get(self._key) if self._place is None else self._turn(self._place, scope)

    def body(self) -> Mapping[str, Any]:
        if self.turn is None or self._place is None or not self.turn.block:
            return self._body
        return prompts.with_block(self._api, self._body, self._place, self.turn.block)

    def read(self, response_or_event: object) -> None:
        self._api.read(self.reply, response_or_event)

    def ended(self) -> dict[str, Any] | None:
        """The arguments of `remember`, if this reply ends the turn."""
        turn, reply = self.turn, self.reply
        if turn is None or reply.failed:
            return None
        self._open.drop(self._key)
        said = [*turn.said, {"role": "assistant", "content": "".join(reply.pieces).strip()}]
        if not reply.calls_tools:
            return {"event": said, "id": new_id(), "context": turn.block or None, **turn.scope}
        # The next call either repeats the conversation, or names where the provider keeps it.
        for key in {self._conversation or reply.id, self._key if self._place is not None else None} - {None}:
            self._open.keep(key, Turn(turn.scope, turn.query, said, turn.block))
        return None

    def _turn(self, place: int, scope: Mapping[str, Any]) -> Turn | None:
        if not spoken_messages(self._items[place : place + 1]):
            return None
        *earlier, asked = exchanges(spoken_messages(self._items[max(0, place - _RECENT_ITEMS) : place + 1]))
        query, since = [*(earlier[-1] if earlier else ()), *asked], self._items[place + 1 :]
        self._key = repr(scope), hash(tuple(message["content"] for message in query))
        # Within a tool loop the block must not change, or every step would miss the provider's cache.
        begun = self._open.get(self._key) if since else None
        return Turn(dict(scope), query, [*asked, *spoken_messages(since)], begun.block if begun else None)


def scope_of(
    body: Mapping[str, Any], defaults: Mapping[str, object | Callable[[], object]]
) -> dict[str, Any]:
    """Whose call this is. The user whom it names goes before the wrapper's own."""
    named = prompts.named_user(body)
    chosen = {**defaults, **({} if named is UNSET else {"user": named})}
    return {name: one() if callable(one) else one for name, one in chosen.items() if one is not UNSET}


@contextmanager
def tolerating(warnings: EventCounts, heading: str) -> Iterator[None]:
    """Nothing that goes wrong with memory may fail the caller's call."""
    try:
        yield
    except Exception as error:
        # Only our own errors are known not to quote the conversation.
        warnings.warn(
            str(error) if isinstance(error, ResonanceError) else f"{type(error).__name__}.", heading
        )
