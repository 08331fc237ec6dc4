"""Our own export: JSON Lines, which an import reads back, or GraphML."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO
from xml.sax.saxutils import escape

from producer.contract.errors import InvalidInputError
from producer.contract.limits import MAX_GENERATION
from producer.contract.zones import check_zone
from resonance_worker.importers.fields import owners
from resonance_worker.importers.reading import Entry, FileContext, Item, UnreadableError, object_in

Call = Callable[..., dict[str, Any]]
"""Runs an operation for one agent: `call(operation, **arguments)`."""

Record = dict[str, Any]

_USERS_PER_PAGE = 500
_GRAPHML_KEYS = (
    ("node", "label", "string"),
    ("node", "agent", "string"),
    ("node", "user", "string"),
    ("edge", "weight", "double"),
    ("edge", "base_strength", "double"),
    ("edge", "activations", "long"),
    ("edge", "last_generation", "long"),
)
# JSON may hold these raw, but a terminal obeys the first, and some readers end a line at the others.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

NAME = "Resonance"
FORMAT = 2


def users_of(call: Call) -> Iterator[Record]:
    """Each user of an agent, with their events and generation."""
    cursor: Record = {}
    while users := call("users", limit=_USERS_PER_PAGE, **cursor)["users"]:
        yield from users
        cursor = {"after": users[-1]["user"]}


def events_of(call: Call, user: str) -> Iterator[Record]:
    return _pages(call, "export", "events", user)


def note_records_of(call: Call, user: str) -> Iterator[Record]:
    return _pages(call, "notes/export", "records", user)


def records_of(call: Call, agent: str | None, user: str | None = None) -> Iterator[Record]:
    """An agent's lines. A memory's generation comes last, so that it is never behind its events."""
    owner = {} if agent is None else {"agent": agent}
    yield {"format": FORMAT, **owner, "parameters": call("parameters")["overrides"]}
    for name in [user] if user else (row["user"] for row in users_of(call)):
        whose = {**owner, "user": name}
        yield from (whose | event for event in events_of(call, name))
        yield from (whose | {"note": note} for note in note_records_of(call, name))
        zone = call("time-zone", user=name)["time_zone"]
        yield (
            whose
            | {"generation": call("generation", user=name)["generation"]}
            | ({"time_zone": zone} if zone else {})
        )


def edges_of(call: Call, agent: str | None, user: str | None = None) -> Iterator[Record]:
    for name in [user] if user else (row["user"] for row in users_of(call)):
        yield from (
            {"agent": agent, "user": name} | edge for edge in _pages(call, "export/edges", "edges", name)
        )


def _pages(call: Call, operation: str, key: str, user: str) -> Iterator[Record]:
    cursor: Record = {}
    while True:
        page = call(operation, user=user, **cursor)
        yield from page[key]
        if page["next"] is None:
            return
        cursor = {"after": page["next"]}


def write_lines(records: Iterable[Record], stream: TextIO) -> None:
    for record in records:
        stream.write(_RAW_CONTROLS.sub(_escaped, json.dumps(record, ensure_ascii=False)) + "\n")


def _escaped(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def write_graphml(edges: Iterable[Record], stream: TextIO) -> None:
    """One graph, in which each memory has nodes of its own. `edges` come grouped by memory."""
    stream.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    )
    for scope, name, kind in _GRAPHML_KEYS:
        stream.write(f'<key id="{name}" for="{scope}" attr.name="{name}" attr.type="{kind}"/>\n')
    stream.write('<graph edgedefault="undirected">\n')
    numbers = itertools.count()
    for _, group in itertools.groupby(edges, lambda edge: (edge["agent"], edge["user"])):
        stream.writelines(_graph_of(group, numbers))
    stream.write("</graph>\n</graphml>\n")


FORMATS = {"jsonl": (records_of, write_lines), "graphml": (edges_of, write_graphml)}


def _graph_of(edges: Iterable[Record], numbers: Iterator[int]) -> Iterator[str]:
    nodes: dict[str, int] = {}
    for edge in edges:
        for concept in (edge["a"], edge["b"]):
            if concept not in nodes:
                nodes[concept] = next(numbers)
                yield f'<node id="n{nodes[concept]}">{_data("node", edge | {"label": concept})}</node>\n'
        ends = f'source="n{nodes[edge["a"]]}" target="n{nodes[edge["b"]]}"'
        yield f"<edge {ends}>{_data('edge', edge | {'weight': edge['strength']})}</edge>\n"


def _data(scope: str, values: Record) -> str:
    present = (
        (name, values[name]) for of, name, _ in _GRAPHML_KEYS if of == scope and values[name] is not None
    )
    return "".join(f'<data key="{name}">{_xml_text(value)}</data>' for name, value in present)


def _xml_text(value: object) -> str:
    return escape(_NOT_XML.sub("\ufffd", str(value)), {"\r": "&#13;"})


def recognises(record: dict[str, Any]) -> bool:
    """The lines that are not events."""
    return record.keys() - {"agent", "user"} in ({"note"}, {"generation"}, {"generation", "time_zone"}) or (
        record.keys() >= {"format", "parameters"}
    )


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    data: dict[str, Any] = owners(record, context.options)
    if "note" in record:
        yield Entry("note", data | {"note": object_in(record["note"], "note")}, place, NAME)
    elif "generation" in record:
        generation = record["generation"]
        if type(generation) is not int or not 0 <= generation <= MAX_GENERATION:
            raise InvalidInputError(f"generation must be a whole number from 0 to {MAX_GENERATION}.")
        data |= {"time_zone": check_zone(record["time_zone"])} if "time_zone" in record else {}
        yield Entry("generation", data | {"generation": generation}, place, NAME)
    elif record["format"] not in range(1, FORMAT + 1):
        raise UnreadableError(
            f"This export is in format {str(record['format'])[:20]}, and this version reads up to format "
            f"{FORMAT}. Upgrade Resonance."
        )
    else:
        yield Entry(
            "parameters", data | {"parameters": object_in(record["parameters"], "parameters")}, place, NAME
        )
