"""`resonance notes`, `reminders`, `profile` and `preferences`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from resonance_worker.cli.options import DEFAULT, AgentOption, JsonOption, PathOption, UserOption, open_memory
from resonance_worker.cli.output import print_json, remark, say, show, table
from resonance_worker.cli.views import kind_of

if TYPE_CHECKING:
    from resonance_worker.companions.memory_manager import MemoryManager

PANEL = "Use a memory"
SHOWN_ID = 8

IdArgument = Annotated[str, typer.Argument(help="The id, or enough of its beginning.")]
Category = Annotated[str | None, typer.Option(help="A category, such as food.")]
Importance = Annotated[float | None, typer.Option(min=0, max=1, help="From 0 to 1.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat it for more.")]


def register(app: typer.Typer) -> None:
    groups = {
        "notes": ("List, add, change and delete notes.", (list_notes, add_note, update_note, delete_note)),
        "reminders": ("List, add and complete reminders.", (list_reminders, add_reminder, complete_reminder)),
    }
    for name, (summary, commands) in groups.items():
        group = typer.Typer(help=summary, no_args_is_help=True)
        for command in commands:
            group.command(command.__name__.partition("_")[0])(command)
        app.add_typer(group, name=name, rich_help_panel=PANEL)
    app.command(rich_help_panel=PANEL)(profile)
    app.command(rich_help_panel=PANEL)(preferences)


def list_notes(
    query: Annotated[str | None, typer.Argument(help="Search for this, by meaning and by word.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind. Repeat it for more.")] = None,
    category: Category = None,
    tags: Tags = None,
    history: Annotated[bool, typer.Option("--history", help="Include superseded notes.")] = False,
    pinned: Annotated[bool | None, typer.Option(help="Only pinned notes, or only the others.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most to show.")] = 50,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a user's notes, or search them."""
    with _manager(agent, user, path) as manager:
        notes = manager.memory.search_notes(
            query,
            kinds=kind or None,
            category=category,
            tags=tags or None,
            history=history,
            limit=limit,
            pinned=pinned,
        )
    ids = _short([note["id"] for note in notes])
    rows = [
        (id, kind_of(note), note["content"], note["at"][:10]) for id, note in zip(ids, notes, strict=True)
    ]
    _present(notes if as_json else None, ("Id", "Kind", "Note", "Date"), rows, "No notes found.")


def add_note(
    content: Annotated[str, typer.Argument(help="What to remember.")],
    kind: Annotated[str, typer.Option(help="Its kind, such as fact or agent_note.")] = "fact",
    category: Category = None,
    importance: Importance = None,
    tags: Tags = None,
    pinned: Annotated[bool, typer.Option("--pinned", help="Put it in every context block.")] = False,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
) -> None:
    """Add a note, and print its id."""
    with _manager(agent, user, path, writes=True) as manager:
        note = manager.memory.add_note(
            content, kind=kind, category=category, importance=importance, tags=tags or None, pinned=pinned
        )
    say(note["id"])


def update_note(
    id: IdArgument,
    content: Annotated[str | None, typer.Argument(help="Its new wording.")] = None,
    category: Category = None,
    importance: Importance = None,
    tags: Tags = None,
    pinned: Annotated[bool | None, typer.Option(help="Put it in every context block, or stop that.")] = None,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
) -> None:
    """Correct a note, or pin or unpin it."""
    with _manager(agent, user, path) as manager:
        note = manager.memory.update_note(
            _whole_id(manager, id),
            content=content,
            category=category,
            importance=importance,
            tags=tags or None,
            pinned=pinned,
        )
    say(note["content"])


def delete_note(
    id: IdArgument, agent: AgentOption = DEFAULT, user: UserOption = DEFAULT, path: PathOption = None
) -> None:
    """Delete a note. The message that it came from stays."""
    with _manager(agent, user, path) as manager:
        manager.memory.forget(user, note_id=_whole_id(manager, id), purge=True)
    say("Deleted.")


def list_reminders(
    everything: Annotated[bool, typer.Option("--all", help="Include completed ones.")] = False,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """List open reminders, soonest first."""
    with _manager(agent, user, path) as manager:
        found = manager.get_reminders(user, include_completed=everything)
    rows = [
        (id, one["content"], one["due_date"], "completed" if one["completed"] else one["priority"])
        for id, one in zip(_short([one["id"] for one in found]), found, strict=True)
    ]
    _present(found if as_json else None, ("Id", "Reminder", "Due (UTC)", "Priority"), rows, "No reminders.")


def add_reminder(
    content: Annotated[str, typer.Argument(help="What to be reminded of.")],
    due: Annotated[
        str | None, typer.Option(help='ISO 8601, or words such as "friday at 5pm". In UTC.')
    ] = None,
    priority: Annotated[str, typer.Option(help="high, medium or low.")] = "medium",
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
) -> None:
    """Add a reminder, and print its id."""
    from producer.contract.times import now
    from resonance_worker.language.findings.reminders import take_due

    rest, in_words = take_due(due or "", now())
    with _manager(agent, user, path, writes=True) as manager:
        say(manager.add_reminder(user, content, due if rest else in_words, priority)["id"])


def complete_reminder(
    id: IdArgument, agent: AgentOption = DEFAULT, user: UserOption = DEFAULT, path: PathOption = None
) -> None:
    """Mark a reminder as done."""
    with _manager(agent, user, path) as manager:
        say(f"Completed: {manager.complete_reminder(user, _whole_id(manager, id))['content']}")


def profile(
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[FIELD=VALUE]...", help="Fields to set. FIELD= erases one.")
    ] = None,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a user's profile, or set fields of it."""
    parts = [change.partition("=") for change in changes or ()]
    if not all(name and equals for name, equals, _ in parts):
        raise typer.BadParameter("Write each as FIELD=VALUE, such as home=Porto.")
    with _manager(agent, user, path, writes=bool(parts)) as manager:
        for name, _, value in parts:
            manager.set_profile(user, {name: value or None})
        found = manager.get_profile(user)
    rows = [(name, _joined(value) if isinstance(value, list) else value) for name, value in found.items()]
    _present(found if as_json else None, ("", ""), rows, "The profile is empty.")


def preferences(
    category: Annotated[str | None, typer.Argument(help="Only this category, such as food.")] = None,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a user likes and dislikes."""
    with _manager(agent, user, path) as manager:
        found = manager.get_preferences(user, category)
    by_category = found if category is None else {category: found}
    rows = [
        (name, stance, _joined(items))
        for name, stances in by_category.items()
        for stance, items in stances.items()
        if items
    ]
    _present(found if as_json else None, ("Category", "Stance", "Items"), rows, "No preferences yet.")


@contextmanager
def _manager(agent: str, user: str, path: Path | None, *, writes: bool = False) -> Iterator["MemoryManager"]:
    from resonance_worker.cli.memory import require_memory_at
    from resonance_worker.companions.memory_manager import MemoryManager

    require_memory_at(None if writes else path)
    with open_memory(agent, user, path) as memory:
        yield MemoryManager(memory)


def _whole_id(manager: "MemoryManager", start: str) -> str:
    from producer.contract.errors import InvalidInputError, NotFoundError

    ids = [note["id"] for note in manager.memory.search_notes(history=True, limit=None)]
    matches = [start] if start in ids else [id for id in ids if start and id.startswith(start)]
    if not matches:
        raise NotFoundError(f"No note's id starts with {start!r}. `resonance notes list` shows them.")
    if len(matches) > 1:
        raise InvalidInputError(f"{len(matches)} notes' ids start with {start!r}. --json shows them whole.")
    return matches[0]


def _short(ids: Sequence[str]) -> list[str]:
    """Only random ids are cut: a caller's own may differ only at the end."""
    return [id[:SHOWN_ID] if len(id) == 32 and set(id) <= set("0123456789abcdef") else id for id in ids]


def _joined(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def _present(as_json: object, headers: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> None:
    if as_json is not None:
        print_json(as_json)
    elif rows:
        show(table(headers, rows))
    else:
        remark(empty)
