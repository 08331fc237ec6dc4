"""`CompositeAgent`: a chat agent that tags, retrieves, interprets, answers and remembers."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from producer.contract import times
from producer.contract.arguments import UNSET, Unset, check_count, check_id, listed, new_id
from producer.contract.errors import InvalidInputError, ResonanceError, UnavailableError
from producer.contract.limits import MAX_QUERY_CHARS
from producer.contract.text import clean
from producer.memory import BaseMemory
from resonance_worker.companions import llm_agent
from resonance_worker.companions.calls import MemoryCalls
from resonance_worker.companions.llm_agent import LLMAgent
from resonance_worker.language.llm import OLLAMA

logger = logging.getLogger(__name__)

CONTEXT_TAGS = 12
CONTEXT_MESSAGES = 6
TAGS_BY_ROLE = {"user": 8, "assistant": 3}
RELATED = 4
HELPER_SECONDS = 30.0
STORING_SECONDS = 5.0


@dataclass
class _Gathered:
    """What has been gathered for one message. An outage leaves the rest as it is here."""

    message: str
    now: str = field(default_factory=lambda: times.format_time(times.now()))
    history: list[dict[str, Any]] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    block: str = ""
    related: str = ""


class CompositeAgent:
    """One user's chat session. Only the expert is needed: concepts stand in for a tagger, and without an
    interpreter the expert reads what was recalled as it is.

    It keeps no conversation of its own, so a session can be resumed, and what is forgotten leaves it at once.
    """

    def __init__(
        self,
        memory: BaseMemory,
        *,
        expert_model: str,
        tagger_model: str | None = None,
        interpreter_model: str | None = None,
        server_ip: str = OLLAMA,
        system_prompt: str = llm_agent.EXPERT,
        tagger_prompt: str = llm_agent.TAGGER,
        interpreter_prompt: str = llm_agent.INTERPRETER,
        agent_name: str | None = None,
        user: str | Unset = UNSET,
        session: str | None = None,
        short_term_turns: int = 5,
        api_key: str | None = None,
        timeout: float = 120.0,
        max_tokens: int | None = None,
    ) -> None:
        self._calls = MemoryCalls(memory)
        self.memory, self.agent_name = memory, agent_name
        self.user = self._calls.user(user)
        self.session = new_id() if session is None else check_id(session, "session")
        self._messages_kept = min(200, 2 * check_count(short_term_turns, "short_term_turns"))
        agent = partial(LLMAgent, server_ip=server_ip, api_key=api_key)
        helper = partial(agent, timeout=min(timeout, HELPER_SECONDS), temperature=0)
        self.expert = agent(expert_model, system_prompt, timeout=timeout, max_tokens=max_tokens)
        self.tagger = helper(tagger_model, tagger_prompt, max_tokens=200) if tagger_model else None
        self.interpreter = (
            helper(interpreter_model, interpreter_prompt, max_tokens=400) if interpreter_model else None
        )
        self._unconfirmed: str | None = None

    def chat(self, message: str) -> str:
        return "".join(self.stream(message))

    def stream(self, message: str) -> Iterator[str]:
        """The reply as it is written. Once it is whole, the exchange is remembered.

        If the expert fails, this raises and remembers nothing, so that the message can be sent again.
        """
        if not isinstance(message, str) or not message.strip():
            raise InvalidInputError("The message must be text that is not empty.")
        turn, reply = self._gather(clean(message)), []
        history = [{"role": said["role"], "content": said["text"]} for said in turn.history]
        for piece in self.expert.stream(turn.message, history, background=self._background(turn)):
            reply.append(piece)
            yield piece
        self._remember(turn, "".join(reply))

    def get_related_content_by_tags(self, tags: Iterable[str], limit: int = 10) -> list[dict[str, Any]]:
        """Messages and notes with the most of these tags, and then the most points. Each earns a point."""
        return self._related(listed(tags) or [], limit)

    @property
    def short_term_memory(self) -> list[dict[str, Any]]:
        """The session's last messages, oldest first, each with its `role`, `text`, `at` and `tags`."""
        return list(self._last_turns()["turns"])

    @property
    def context_tags(self) -> list[str]:
        return _rolled(self.short_term_memory)

    def _last_turns(self) -> dict[str, Any]:
        self._await_last_exchange()
        return self._calls.call(
            "notes/turns", user=self.user, session=self.session, limit=self._messages_kept
        )

    def _await_last_exchange(self) -> None:
        if self._unconfirmed and self._calls.wait_for(self.user, self._unconfirmed, STORING_SECONDS):
            self._unconfirmed = None

    def _gather(self, message: str) -> _Gathered:
        turn, query = _Gathered(message), message[:MAX_QUERY_CHARS]
        try:
            last = self._last_turns()
            turn.now, turn.history = last["now"], last["turns"]
            turn.tags = self._tags_from_model(_rolled(turn.history), message)
            turn.block = self.memory.context(query, user=self.user, session=self.session)
            own = turn.tags + self._calls.call("notes/extract", text=query)["tags"][:CONTEXT_TAGS]
            turn.related = llm_agent.related_section(self._related_to(turn, own))
        except UnavailableError as error:
            logger.warning("Answering without long-term memory. %s", error)
        return turn

    def _related_to(self, turn: _Gathered, own_tags: list[str]) -> list[dict[str, Any]]:
        """The message's tags are asked for apart, so that the session's many cannot drown out its few."""
        shown = list({said["event_id"] for said in turn.history})
        rolling = [tag for tag in _rolled(turn.history) if tag not in own_tags]
        found = self._related(own_tags, RELATED, shown) + self._related(rolling, RELATED, shown)
        return list({(one["source"], one["event_id"], one["id"]): one for one in found}.values())

    def _related(self, tags: list[str], limit: int, shown: list[str] | None = None) -> list[dict[str, Any]]:
        if not tags:
            return []
        return list(
            self._calls.call("notes/related", user=self.user, tags=tags, limit=limit, exclude_events=shown)[
                "content"
            ]
        )

    def _background(self, turn: _Gathered) -> str:
        """The entries go along with the interpreter's summary, which may have dropped one that matters."""
        name = f"Your name is {llm_agent.quoted(self.agent_name)}. " if self.agent_name else ""
        present = f"It is now {llm_agent.in_words(turn.now)}."
        recalled = "\n\n".join(part for part in (turn.block, turn.related) if part)
        request = f"{present}\n\n{recalled}\n\nNew message: {llm_agent.quoted(turn.message[:4000])}"
        summary = _ask(self.interpreter, request, "interpreter").strip() if recalled else ""
        interpreted = llm_agent.section("memory_summary", [llm_agent.quoted(summary)] if summary else [])
        return "\n\n".join(part for part in (name + present, interpreted, recalled) if part)

    def _remember(self, turn: _Gathered, reply: str) -> None:
        """The exchange is written before any tags are, so that no tagger can delay or lose it."""
        event = new_id()
        messages = [
            {"id": f"{event}-user", "role": "user", "content": turn.message},
            {"id": f"{event}-assistant", "role": "assistant", "content": reply},
        ]
        fields = {"id": event, "user": self.user, "session": self.session, "context": turn.block}
        submitted = times.format_time(times.stamp())
        if self.memory.remember({**fields, "messages": messages}) is not None:
            self._unconfirmed = event
            self._tag(turn, reply, event, submitted)

    def _tag(self, turn: _Gathered, reply: str, event: str, submitted: str) -> None:
        context = _rolled(turn.history)
        # A tagger that gave nothing for the message is not waited for a second time.
        own = {"user": turn.tags, "assistant": self._tags_from_model(turn.tags, reply) if turn.tags else []}
        try:
            for role, tags in own.items():
                if tags or context:
                    self._await_last_exchange()
                    message = {"user": self.user, "event_id": event, "message_id": f"{event}-{role}"}
                    self._calls.call(
                        "notes/tag", **message, tags=tags, context_tags=context, submitted=submitted
                    )
        except ResonanceError as error:
            logger.warning("The exchange has only its concepts as tags. %s", error)

    def _tags_from_model(self, context_tags: list[str], message: str) -> list[str]:
        return llm_agent.tags_in(_ask(self.tagger, llm_agent.tagger_request(context_tags, message), "tagger"))


def _ask(helper: LLMAgent | None, request: str, role: str) -> str:
    try:
        return clean(helper.chat(request)) if helper else ""
    except ResonanceError as error:
        logger.warning("Going on without the %s. %s", role, error)
        return ""


def _rolled(history: list[dict[str, Any]]) -> list[str]:
    """The tags of the last few messages, latest first, so that older topics roll off."""
    recent = reversed(history[-CONTEXT_MESSAGES:])
    return list(dict.fromkeys(tag for said in recent for tag in said["tags"][: TAGS_BY_ROLE[said["role"]]]))[
        :CONTEXT_TAGS
    ]
