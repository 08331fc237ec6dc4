"""One user's memory as a folder of JSON files that a person can read and edit, and reading it back.

`personal_info.json` and `preferences.json` hold only current values. The notes behind them are in
`history.json`, and where the two disagree on reading, the plain files win.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from producer.contract.errors import InvalidInputError, MismatchError
from producer.contract.times import parse_time
from resonance_worker.importers import user_folder_edits as edits
from resonance_worker.importers.export import Call, Record, events_of, note_records_of
from resonance_worker.notes.views import preferences_by_category, profile_of

FORMAT = 1
ABOUT = "user.json"
PROFILE = "profile/personal_info.json"
PREFERENCES = "profile/preferences.json"
HISTORY = "profile/history.json"
SUMMARIES = "conversations/summaries"
CHATS = "conversations/raw_chats"
MARKS = "conversations/marks.json"
PLAIN = {"profile": PROFILE, "preference": PREFERENCES}
LISTS = {
    "fact": "profile/important_memories.json",
    "reminder": "agent_data/reminders.json",
    "mood": "agent_data/mood_tracking.json",
    "agent_note": "agent_data/notes.json",
}
"""The last also takes every kind that has no file of its own."""


def write(call: Call, user: str, folder: Path) -> None:
    for name in ("profile", "agent_data", "conversations", SUMMARIES, CHATS):
        (folder / name).mkdir(mode=0o700, exist_ok=True)
    for event in events_of(call, user):
        _append(folder / CHATS / f"{event['at'][:10]}_chat.json", _without(event, "agent", "user"))
    _write_notes(note_records_of(call, user), folder)
    generation = call("generation", user=user)["generation"]
    _save(folder / ABOUT, {"format": FORMAT, "user": user, "generation": generation})


def _write_notes(records: Iterable[Record], folder: Path) -> None:
    files: dict[str, list[Record]] = {name: [] for name in (*LISTS.values(), HISTORY, MARKS)}
    for record in sorted(records, key=lambda record: parse_time(record["at"]) if "at" in record else 0):
        files.setdefault(_file_for(record), []).append(record)
    for name, held in files.items():
        _save(folder / name, held[0] if name.startswith(SUMMARIES) else held)
    _save(folder / PROFILE, profile_of(note for note in files[HISTORY] if note["kind"] == "profile"))
    preferences = (note for note in files[HISTORY] if note["kind"] == "preference")
    _save(folder / PREFERENCES, preferences_by_category(preferences))


def is_user_folder(path: Path) -> bool:
    return (
        any((path / name).is_file() for name in (PROFILE, PREFERENCES, LISTS["fact"]))
        or (path / CHATS).is_dir()
    )


def read(path: Path) -> Iterator[Record]:
    """The lines of a JSON Lines export. Without `user.json`, the folder's name is the user's."""
    about = _load(path, ABOUT, dict)
    if about.get("format", FORMAT) != FORMAT:
        raise MismatchError(f"{path / ABOUT} has a format that this release cannot read. Upgrade Resonance.")
    user, notes = about.get("user", path.resolve().name), _notes(path)
    for file in sorted((path / CHATS).glob("*.json")):
        yield from ({**event, "user": user} for event in _objects(path, f"{CHATS}/{file.name}"))
    yield from ({"user": user, "note": record} for record in notes)
    if about.get("generation"):
        yield {"user": user, "generation": about["generation"]}


def _notes(path: Path) -> list[Record]:
    """Marks come first, as restoring needs."""
    present = {kind: name for kind, name in PLAIN.items() if (path / name).exists()}
    plain = {kind: _load(path, name, dict) for kind, name in present.items()}
    saved = max((_saved(path / name) for name in present.values()), default=0)
    marks, structured = edits.reconciled(_objects(path, HISTORY), plain, saved)
    return [*_objects(path, MARKS), *marks, *structured, *_listed(path)]


def _listed(path: Path) -> Iterator[Record]:
    summaries = [
        ("summary", f"{SUMMARIES}/{file.name}") for file in sorted((path / SUMMARIES).glob("*.json"))
    ]
    for kind, name in [*LISTS.items(), *summaries]:
        yield from (edits.as_record(entry, kind, saved=_saved(path / name)) for entry in _objects(path, name))


def _saved(file: Path) -> int:
    return file.stat().st_mtime_ns // 1000


def _file_for(record: Record) -> str:
    if record["type"] == "mark":
        return MARKS
    if record["kind"] == "summary" and "date" in record["details"] and record["current"]:
        return f"{SUMMARIES}/{record['details']['date']}_summary.json"
    if record["kind"] == "profile" or (record["kind"] == "preference" and "item" in record["details"]):
        return HISTORY
    return LISTS.get(record["kind"], LISTS["agent_note"])


def _without(record: Mapping[str, Any], *names: str) -> Record:
    return {name: value for name, value in record.items() if name not in names}


def _encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n"


def _save(file: Path, value: object) -> None:
    file.touch(mode=0o600)
    file.write_bytes(_encoded(value))


def _append(file: Path, value: Record) -> None:
    """Extend the array in a file without reading it, since events come in no order of days."""
    if not file.exists():
        return _save(file, [value])
    with file.open("r+b") as opened:
        opened.seek(-len(b"\n]\n"), os.SEEK_END)
        opened.write(b"," + _encoded([value]).removeprefix(b"["))
    return None


def _load(path: Path, name: str, shape: type | tuple[type, ...]) -> Any:
    """A missing file is an empty one. Any encoding that JSON allows is read."""
    try:
        value = json.loads((path / name).read_bytes())
    except FileNotFoundError:
        return {}
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{path / name} is not valid JSON at line {error.lineno}.") from None
    except (OSError, ValueError, RecursionError):
        raise InvalidInputError(f"{path / name} cannot be read as JSON.") from None
    if not isinstance(value, shape):
        raise InvalidInputError(f"{path / name} does not have the shape that `resonance export` gives it.")
    return value


def _objects(path: Path, name: str) -> list[Record]:
    value = _load(path, name, (list, dict))
    entries = value if isinstance(value, list) else [value] if value else []
    if not all(isinstance(entry, dict) for entry in entries):
        raise InvalidInputError(f"{path / name} must hold a list of objects.")
    return entries
