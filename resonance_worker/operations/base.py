"""What an operation is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
)

from producer.contract import limits
from producer.contract.ids import check_id
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.language.reader import Language


def _id(value: str, info: ValidationInfo) -> str:
    return check_id(value, info.field_name or "id")


Id = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_CHARS), AfterValidator(_id)]
Time = Annotated[
    int,
    BeforeValidator(lambda value: parse_time(value)),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Seconds = Annotated[float, Field(ge=0, le=limits.MAX_TIMEOUT_SECONDS, strict=True)]
Flag = Annotated[bool, Field(strict=True)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    agent: Id = "default"


class UserRequest(Request):
    user: Id = "default"


@dataclass(frozen=True, slots=True)
class Call:
    """`now` is in microseconds, and `mask` says whether to mask credentials in text that is stored."""

    stores: AgentStores
    language: Language
    now: int
    random: Random
    mask: bool


@dataclass(frozen=True, slots=True)
class Operation:
    """`writes` needs write access. Such an operation makes a new agent's folder, unless `creates` is off."""

    name: str
    request: type[Request]
    result: Any
    run: Callable[[Call, Any], Any]
    writes: bool
    creates: bool = True
