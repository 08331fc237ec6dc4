"""What an operation is made of."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from random import Random
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)

from producer.contract import limits
from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.masker import Masker
from producer.contract.times import parse_time
from producer.contract.zones import check_zone
from resonance_worker.agent_stores import AgentStores
from resonance_worker.language.reader import Language

LONG_TIMEOUT = 24 * 3600.0
"""For work that takes as long as the memory is large. Extracting a large agent again takes hours."""
_PROBLEMS_SHOWN = 5

Model = TypeVar("Model", bound=BaseModel)


def _id(value: str, info: ValidationInfo) -> str:
    return check_id(value, info.field_name or "id")


Id = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_CHARS), AfterValidator(_id)]
Time = Annotated[
    int,
    BeforeValidator(lambda value: parse_time(value)),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Zone = Annotated[
    str, AfterValidator(lambda value: check_zone(value)), Field(examples=["Europe/Oslo", "+05:30"])
]
Seconds = Annotated[float, Field(ge=0, le=limits.MAX_TIMEOUT_SECONDS, strict=True)]
Flag = Annotated[bool, Field(strict=True)]


class Request(BaseModel):
    # A script runs few of the operations, so each validator is built at its first use.
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )

    agent: Id = "default"


class UserRequest(Request):
    user: Id = "default"


@dataclass(frozen=True, slots=True)
class Call:
    """`now` is in microseconds, and `mask` is applied to text that is stored."""

    stores: AgentStores
    language: Language
    now: int
    random: Random
    mask: Masker


class Access(Enum):
    """What a route asks of the caller's API key."""

    OPEN = "no key"
    ANY = "any key"
    READ = "a key with read access"
    WRITE = "a key with write access"
    """For a write whose answer tells nothing of what is remembered. Any other write takes `BOTH`."""
    BOTH = "a key with read and write access"
    READ_ALL = "a key with read access to every agent"


@dataclass(frozen=True, slots=True)
class Operation:
    """All that the doors know of an operation. A module of this package lists its own as `OPERATIONS`."""

    name: str
    summary: str
    request: type[Request]
    result: Any
    run: Callable[[Call, Any], Any]
    _: KW_ONLY
    access: Access
    pool: Literal["recall", "maintenance"] | None = None
    """The store's threads that run it, if not those for ordinary reads or writes."""
    timeout: float = 60.0
    """The seconds that a command allows it, on top of any wait that the request asks for."""
    creates: bool = True
    """Whether a write makes the folder of an agent that has none."""
    compares_vectors: bool = False
    """If so, it is refused when another embedder made the agent's vectors."""

    @property
    def writes(self) -> bool:
        return self.access in (Access.WRITE, Access.BOTH)


def validated(model: type[Model], arguments: object) -> Model:
    """A failure becomes one sentence, which names fields and never quotes values."""
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        problems = error.errors(include_input=False, include_url=False)[:_PROBLEMS_SHOWN]
    sentences = []
    for problem in problems:
        place = ".".join(str(part)[:64] for part in problem["loc"])
        reason = "is not a known field" if problem["type"] == "extra_forbidden" else problem["msg"]
        sentences.append(f"{place}: {reason}" if place else reason)
    too_large = any(
        problem["type"].endswith("too_long") or isinstance(problem.get("ctx", {}).get("error"), LimitError)
        for problem in problems
    )
    text = "; ".join(sentence.replace("Value error, ", "").rstrip(".") for sentence in sentences)
    raise (LimitError if too_large else InvalidInputError)(f"{text}.")
