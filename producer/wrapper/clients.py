"""`with_memory`: a client of OpenAI or Anthropic whose calls recall and are remembered.

Every method of both SDKs, the stream helpers and tool runners too, sends through the client's `post`, and
hands what it parsed to the request's `post_parser`. Those are the two places where the wrapper comes in.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, TypeVar, cast

from producer import calls
from producer.async_client import AsyncProducer
from producer.client import Producer
from producer.contract.arguments import UNSET, Unset, check_id, listed
from producer.contract.errors import InvalidInputError
from producer.delivery.batch_sender import EventCounts
from producer.memory import BaseMemory
from producer.wrapper import prompts
from producer.wrapper.apis import APIS
from producer.wrapper.streams import Ending, Follower
from producer.wrapper.turns import Call, OpenTurns, Turn, scope_of, tolerating

Client = TypeVar("Client")
Request = dict[str, Any]

_NO_BLOCK = "The call goes ahead without memory"
_NOT_REMEMBERED = "A call was not remembered"


def with_memory(
    client: Client,
    memory: BaseMemory | AsyncProducer,
    *,
    user: str | Callable[[], str] | Unset = UNSET,
    session: str | Callable[[], str | None] | None = None,
    shared: Iterable[str] | None = None,
    share_with: Iterable[str] | None = None,
    max_tokens: int | None = None,
    timeout: float | None = None,
) -> Client:
    """A copy of the client that adds the context block to each call, and remembers the exchange afterwards.

    The user is the one whom the call names, or else `user`, or else the memory's default. The block draws on
    the `shared` memories too, and those in `share_with` also get the exchange.
    """
    if not all(callable(getattr(client, name, None)) for name in ("post", "copy", "with_options")):
        raise InvalidInputError(f"with_memory needs a client of OpenAI or Anthropic, not {_kind(client)}.")
    if not isinstance(memory, BaseMemory | AsyncProducer):
        raise InvalidInputError(f"with_memory needs a memory as its second argument, not {_kind(memory)}.")
    if user is not UNSET and not callable(user):
        check_id(user, "user")
    recalling = calls.given({"shared": listed(shared), "max_tokens": max_tokens, "timeout": timeout})
    remembering = calls.given({"shared": listed(share_with)})
    calls.query_arguments("", {**recalling, "session": None if callable(session) else session})
    calls.query_arguments("", remembering)
    wrapper = _Wrapper(memory, {"user": user, "session": session}, recalling, remembering)
    return cast(Client, wrapper.copy_of(client))


def _kind(value: object) -> str:
    return type(value).__name__


class _Wrapper:
    def __init__(
        self,
        memory: BaseMemory | AsyncProducer,
        scope: Mapping[str, object],
        recalling: Mapping[str, Any],
        remembering: Mapping[str, Any],
    ) -> None:
        self._memory = memory.blocking if isinstance(memory, AsyncProducer) else memory
        self._acontext, self._scope = memory.acontext, scope
        self._recalling, self._remembering = recalling, remembering
        self._open_turns = OpenTurns()
        self._warnings = EventCounts()

    def copy_of(self, client: Any, /, **options: Any) -> Any:
        """The class's own `copy` leaves out an earlier wrapper, so wrapping twice does not remember twice."""
        copy = type(client).copy(client, **options)
        post = self._async_post if inspect.iscoroutinefunction(copy.post) else self._post
        copy.post = wraps(copy.post)(partial(post, copy.post))
        copy.copy = copy.with_options = partial(self.copy_of, copy)
        return copy

    def _post(self, post: Callable[..., Any], path: str, **request: Any) -> Any:
        if (call := self._call(path, request)) and (turn := call.turn):
            with tolerating(self._warnings, _NO_BLOCK):
                if turn.block is None:
                    turn.block = self._memory.context(**self._question(turn))
                request["body"] = call.body()
            self._observe(request, call, partial(self._end, call))
        return post(path, **request)

    async def _async_post(self, post: Callable[..., Awaitable[Any]], path: str, **request: Any) -> Any:
        remembering: list[Awaitable[None]] = []
        if (call := self._call(path, request)) and (turn := call.turn):
            with tolerating(self._warnings, _NO_BLOCK):
                if turn.block is None:
                    turn.block = await self._acontext(**self._question(turn))
                request["body"] = call.body()
            self._observe(request, call, partial(self._async_end, call, remembering))
        response = await post(path, **request)
        await asyncio.gather(*remembering)
        return response

    def _call(self, path: str, request: Request) -> Call | None:
        if (api := APIS.get(path.partition("?")[0])) is None or not isinstance(request.get("body"), Mapping):
            return None
        body = request["body"] = prompts.listed(api, request["body"])
        with tolerating(self._warnings, _NO_BLOCK):
            extra = request.get("options", {}).get("extra_json") or {}
            return Call(api, body, scope_of({**body, **extra}, self._scope), self._open_turns)
        return None

    def _question(self, turn: Turn) -> dict[str, Any]:
        return {"query": turn.query, **turn.scope, **self._recalling}

    def _observe(self, request: Request, call: Call, end: Callable[[Ending], Awaitable[None] | None]) -> None:
        options = request.get("options", {})
        own_parser = options.get("post_parser")

        def read(response_or_event: object) -> None:
            with tolerating(self._warnings, _NOT_REMEMBERED):
                call.read(response_or_event)

        def parse(response: Any) -> Any:
            parsed = own_parser(response) if own_parser else response
            with tolerating(self._warnings, _NOT_REMEMBERED):
                if request.get("stream"):
                    Follower(read, end).follow(parsed)
                else:
                    call.read(response)
                    end("read")
            return parsed

        request["options"] = {**options, "post_parser": parse}

    def _end(self, call: Call, ending: Ending) -> None:
        with tolerating(self._warnings, _NOT_REMEMBERED):
            if (exchange := call.ended()) is None:
                return
            # The garbage collector may have interrupted the memory itself, which holds its locks then.
            if ending == "dropped" and not isinstance(self._memory, Producer):
                threading.Thread(target=self._remember, args=(exchange,)).start()
            else:
                self._remember(exchange)

    def _async_end(
        self, call: Call, started: list[Awaitable[None]], ending: Ending
    ) -> Awaitable[None] | None:
        """A thread does the work, which goes on even if the task is cancelled."""
        with tolerating(self._warnings, _NOT_REMEMBERED):
            if (exchange := call.ended()) is not None:
                loop = asyncio.get_running_loop()
                remember = partial(copy_context().run, self._remember, exchange)
                started.append(asyncio.shield(loop.run_in_executor(None, remember)))
                return started[-1]
        return None

    def _remember(self, exchange: Mapping[str, Any]) -> None:
        with tolerating(self._warnings, _NOT_REMEMBERED):
            self._memory.remember(**exchange, **self._remembering)
