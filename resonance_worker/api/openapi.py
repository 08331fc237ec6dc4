"""The OpenAPI schema, made from the same endpoints that are served."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from resonance_worker.api.arguments import JSON
from resonance_worker.api.endpoint import Endpoint, Problem
from resonance_worker.operations.base import Access

Schema = dict[str, Any]

_COMPONENTS = "#/components/schemas/"
_REFUSALS = {
    401: "The API key is missing or wrong.",
    403: "The key does not allow this, or the request came from another site's page.",
    404: "Nothing has that id.",
    409: "The data was written with a newer format, another embedder or another number of shards.",
    413: "An input is over a limit, which `detail` names.",
    415: "The body is not uncompressed `application/json`.",
    422: "An argument is wrong.",
    503: "An outage or an overload. Retry later.",
}


def describe(endpoints: Sequence[Endpoint], *, with_keys: bool) -> Schema:
    listed = [endpoint for endpoint in endpoints if endpoint.result is not None]
    types = _Types(listed)
    paths: dict[str, Schema] = {}
    for endpoint in listed:
        operation = _operation(endpoint, types)
        if with_keys and endpoint.access is not Access.OPEN:
            operation["security"] = [{"key": []}]
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Resonance",
            "summary": "Long-term associative memory for LLM agents",
            "version": version("resonance-memory"),
        },
        "paths": paths,
        "components": {
            "schemas": types.components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


class _Types:
    """Every type's schema, made in one pass so that what they share is defined once."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        wanted: dict[tuple[Any, JsonSchemaMode], None] = {(Problem, "serialization"): None}
        for endpoint in endpoints:
            wanted[endpoint.result, "serialization"] = None
            if endpoint.request:
                wanted[endpoint.request, "validation"] = None
        inputs = [(kind, mode, TypeAdapter(kind)) for kind, mode in wanted]
        self._schemas, shared = TypeAdapter.json_schemas(inputs, ref_template=_COMPONENTS + "{model}")
        self.components: Schema = shared["$defs"]

    def request(self, kind: Any) -> Schema:
        return self._schemas[kind, "validation"]

    def result(self, kind: Any) -> Schema:
        return self._schemas[kind, "serialization"]

    def parameters(self, kind: Any) -> list[Schema]:
        model = self.components[self.request(kind)["$ref"].removeprefix(_COMPONENTS)]
        return [
            {
                "name": name,
                "in": "query",
                "required": name in model.get("required", ()),
                "schema": _no_null(field),
            }
            for name, field in model["properties"].items()
        ]


def _operation(endpoint: Endpoint, types: _Types) -> Schema:
    name = endpoint.path.removeprefix("/v1").strip("/").replace("/", "_").replace("-", "_")
    operation: Schema = {
        "operationId": name if endpoint.method == "POST" else f"get_{name}",
        "summary": endpoint.summary,
        "description": f"Where keys are set, this needs {endpoint.access.value}.",
        "responses": _responses(endpoint, types),
    }
    if endpoint.method == "POST":
        operation["requestBody"] = {
            "required": True,
            "content": {JSON: {"schema": types.request(endpoint.request)}},
        }
    elif endpoint.request:
        operation["parameters"] = types.parameters(endpoint.request)
    return operation


def _responses(endpoint: Endpoint, types: _Types) -> Schema:
    problem = types.result(Problem)
    responses = {
        status: {"description": _REFUSALS[status], "content": {JSON: {"schema": problem}}}
        for status in _refusals(endpoint)
    }
    for status in endpoint.statuses:
        result = types.result(endpoint.result)
        schema = {"anyOf": [result, problem]} if status in responses else result
        description = "The answer." if status < 300 else "Not ready."
        responses[status] = {"description": description, "content": {endpoint.media_type: {"schema": schema}}}
    return {str(status): responses[status] for status in sorted(responses)}


def _refusals(endpoint: Endpoint) -> list[int]:
    if endpoint.method == "POST":
        return list(_REFUSALS)
    return [
        403,
        503,
        *([] if endpoint.access is Access.OPEN else [401]),
        *([409, 413, 422] if endpoint.request else []),
    ]


def _no_null(field: Schema) -> Schema:
    """A query string has no way to say null."""
    choices: list[Schema] = [choice for choice in field.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) != 1:
        return field
    return choices[0] | {key: value for key, value in field.items() if key != "anyOf" and value is not None}
