"""Operations on an agent's own parameters."""

from typing import Any

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract.errors import InvalidInputError
from producer.contract.text import is_clean
from resonance_worker.operations.base import LONG_TIMEOUT, Access, Call, Operation, Request, validated
from resonance_worker.rules.parameters import PRESETS, Parameters, Preset


class InForce(TypedDict):
    parameters: dict[str, Any]
    overrides: dict[str, Any]


def parameters(call: Call, request: Request) -> InForce:
    return {"parameters": call.stores.parameters.model_dump(mode="json"), "overrides": call.stores.overrides}


class ConfigureRequest(Request):
    preset: Preset | None = None
    parameters: dict[str, Any] = Field(default_factory=dict, description="A null returns one to its default.")


def configure(call: Call, request: ConfigureRequest) -> InForce:
    changes = {**(PRESETS[request.preset] if request.preset else {}), **request.parameters}
    wanted = checked(
        {name: value for name, value in changes.items() if value is not None or not _is_known(name)}
    )
    # A model that cannot be loaded would turn every later event into a dead letter.
    if "spacy_model" in changes and wanted.spacy_model != call.stores.parameters.spacy_model:
        call.language.warm(wanted.lexicon)
    with call.stores.journal.writing:
        merged = {**call.stores.overrides, **changes}
        overrides = {name: value for name, value in merged.items() if value is not None}
        if overrides != call.stores.overrides:
            call.stores.configure(overrides)
    return parameters(call, request)


def checked(values: dict[str, Any]) -> Parameters:
    found = validated(Parameters, values)
    texts = (
        found.spacy_model,
        *found.protected_terms,
        *found.stop_concepts,
        *found.aliases,
        *found.aliases.values(),
    )
    if not all(map(is_clean, texts)):
        raise InvalidInputError("Parameters must not contain NUL or a lone surrogate.")
    return found


def _is_known(name: str) -> bool:
    return name in Parameters.model_fields


OPERATIONS = [
    Operation("parameters", "Read an agent's parameters", Request, InForce, parameters, access=Access.READ),
    Operation(
        "configure",
        "Set an agent's parameters",
        ConfigureRequest,
        InForce,
        configure,
        access=Access.BOTH,
        timeout=LONG_TIMEOUT,
    ),
]
