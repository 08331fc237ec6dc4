"""What `POST /v1/events` takes, for the OpenAPI schema. The checking itself is `producer.events.accept`."""

from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.messages import MAX_MESSAGE_ID_CHARS

Id = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_CHARS)]
Time = Annotated[
    str, Field(description="ISO 8601. Without a zone it is UTC.", examples=["2026-03-01T09:30:00Z"])
]
Pair = Annotated[list[str], Field(min_length=2, max_length=2)]
Pairs = Annotated[list[Pair], Field(max_length=limits.MAX_PAIRS)]
Content = Annotated[
    str | list[str | dict[str, Any]] | None,
    Field(
        description=f"Text of up to {limits.MAX_MESSAGE_BYTES} bytes, or parts, of which the text is kept."
    ),
]


class NewMessage(TypedDict):
    """Other fields, such as `tool_calls`, are ignored."""

    role: Annotated[str, Field(min_length=1, max_length=limits.MAX_ROLE_CHARS, examples=["user"])]
    content: Content
    id: NotRequired[Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE_ID_CHARS)] | None]
    name: NotRequired[Annotated[str, Field(max_length=limits.MAX_ID_CHARS)] | None]


class _Envelope(TypedDict, total=False):
    id: Id | None
    agent: Id
    user: Id
    session: Id | None
    at: Time | None
    submitted: Time | None
    metadata: dict[str, Any] | None
    context: Annotated[
        Pairs | str | dict[str, Any] | None,
        Field(description="What the agent was given: pairs of concepts, a context block or a recall result."),
    ]
    generation: Annotated[int, Field(ge=0, le=limits.MAX_GENERATION)] | None
    pairs: Pairs | None


@with_config(ConfigDict(extra="forbid"))
class NewEvent(_Envelope):
    """`agent` and `user` are "default" when left out. `generation` and `pairs` are for imports."""

    messages: Annotated[list[NewMessage], Field(min_length=1, max_length=limits.MAX_MESSAGES)]


@with_config(ConfigDict(extra="forbid"))
class NewExchange(_Envelope):
    """Short for an event of two messages."""

    user_input: Content
    agent_response: Content


@with_config(ConfigDict(extra="forbid"))
class EventBatch(TypedDict):
    events: Annotated[list[NewEvent | NewExchange], Field(max_length=limits.MAX_BATCH_EVENTS)]
