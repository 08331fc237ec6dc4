"""A search's result as a block of text for a system prompt, within a budget of tokens."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.pairs import association_line
from resonance_worker.context import render, sources
from resonance_worker.context.choose import Budget, Selection
from resonance_worker.context.notes import NoteName, NoteSources
from resonance_worker.context.pinned import pinned_notes
from resonance_worker.context.quoting import CHARACTERS_PER_TOKEN, inert
from resonance_worker.context.render import MEDIUM, STRONG, WEAK, Source
from resonance_worker.journal.episodes import MessageRow
from resonance_worker.language.sentences import LONGEST
from resonance_worker.notes import history
from resonance_worker.recall.model import Model, fitted
from resonance_worker.recall.search import SearchResult

EPISODES = 60

# Shares of the budget that come after pinned notes and before messages.
# What the messages leave goes to the same kinds again.
WISHES_SHARE = 0.25
NOTES_SHARE = 0.12
STRONG_SHARE = 0.03
_ONE_NOTE = 40
_SHORTEST_PART = 40
_TOKENS_A_MESSAGE, _FEWEST_READ = 25, 20
"""Messages beyond those that the budget could quote are not worth the time that it takes to read them."""
_PER_LINE = {STRONG: 8, MEDIUM: 5, WEAK: 3}


class BlockLine(NamedTuple):
    """With the message or note that it quotes, or the concept whose associations it lists."""

    text: str
    message: MessageRow | None = None
    note: NoteName | None = None
    concept: str | None = None


@dataclass(frozen=True, slots=True)
class Block:
    """`messages` and `notes` are those that `text` quotes, in order of choice.

    `pins_left_out` counts the pinned notes that it does not quote whole.
    """

    lines: list[BlockLine]
    messages: list[MessageRow]
    notes: list[NoteName]
    pins_left_out: int

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def compose(
    db: Connection, found: SearchResult, tokens: int, *, as_of: int | None = None, model: Model | None = None
) -> Block:
    longest = max(_SHORTEST_PART, min(LONGEST, (tokens - _ONE_NOTE) * CHARACTERS_PER_TOKEN // 2))
    most = max(_FEWEST_READ, tokens // _TOKENS_A_MESSAGE)
    found = replace(found, ranking=found.ranking and replace(found.ranking, rows=found.ranking.rows[:most]))
    asked = found.query.terms if found.query else []
    notes = NoteSources(asked, found.zone, asker=found.searched[0].user, longest=longest)
    pins = notes.of(pinned_notes(db, found.searched, until=as_of))
    wishes = notes.of(found.instructions)
    facts = notes.of(note for note in found.notes if note["kind"] != "instruction")
    messages = dict(_messages(db, found, notes, model or fitted().sentences, longest=longest, as_of=as_of))
    budget = Budget(tokens)
    if not budget.spend(f"{render.OPENING}\n{render.CLOSING}"):
        return Block([], [], [], len(pins))
    chosen, associations = Selection(budget), _Associations(found, budget)
    # One familiar word in a query about something else is no reason to bring up that word's associations.
    is_familiar = as_of is None and bool(messages or facts or found.understood)
    left_out = sum(not chosen.take_whole(pin) for pin in pins)
    chosen.fill(wishes, most=tokens * WISHES_SHARE)
    chosen.fill(facts, most=max(tokens * NOTES_SHARE, min(_ONE_NOTE, tokens / 3)))
    if is_familiar:
        associations.add(STRONG, most=tokens * STRONG_SHARE)
    chosen.fill(messages, most=tokens)
    chosen.fill(facts, most=tokens)
    for band in (STRONG, MEDIUM, WEAK) if is_familiar else ():
        associations.add(band, most=tokens)
    ids = {source: id for id, source in notes.by_id.items()}
    lines = [
        BlockLine(text, messages.get(source), ids.get(source))
        if source
        else BlockLine(text, concept=associations.concepts.get(text))
        for text, source in render.render(chosen.parts, associations.lines)
    ]
    return Block(
        lines,
        [messages[source] for source in chosen.lines if source in messages],
        [ids[source] for source in chosen.lines if source in ids],
        left_out,
    )


def _messages(
    db: Connection, found: SearchResult, notes: NoteSources, model: Model, *, longest: int, as_of: int | None
) -> Iterator[tuple[Source, MessageRow]]:
    if not (found.ranking and found.ranking.rows):
        return
    messages = sources.read(db, found.ranking, longest=longest)
    made = sources.sources(found.ranking, messages, found.zone, model, asker=found.searched[0].user)
    for memory in found.searched:
        said = (one.row for one in messages if one.row.role == "user" and one.row.memory == memory.user)
        stated = {(row.event_key, row.key): made[row.id] for row in said}
        for key, changes in history.outdated(db, memory.id, stated, until=as_of).items():
            for change in changes:
                notes.mark(stated[key], change, memory.user)
    yield from ((made[one.row.id], one.row) for one in messages)


class _Associations:
    """Lines by band, and the concept of each line. No pair is said twice."""

    def __init__(self, found: SearchResult, budget: Budget) -> None:
        self.lines: dict[str, list[str]] = {}
        self.concepts: dict[str, str] = {}
        self._links, self._budget = found.links, budget
        self._written: set[tuple[str, str]] = set()
        self._said: set[frozenset[str]] = set()

    def add(self, band: str, *, most: float) -> None:
        keep = max(0, self._budget.left - most)
        for concept, links in self._links.items():
            pairs = [(link.edge.concept, link.strength) for link in links if _band(link.strength) == band]
            fresh = [pair for pair in pairs if frozenset((concept, pair[0])) not in self._said][
                : _PER_LINE[band]
            ]
            while fresh and (band, concept) not in self._written:
                line = inert(association_line(concept, fresh))
                if self._budget.spend(f"{line}\n" + ("" if band in self.lines else f"{band}\n"), keep=keep):
                    self.lines.setdefault(band, []).append(line)
                    self.concepts[line] = concept
                    self._written.add((band, concept))
                    self._said.update(frozenset((concept, name)) for name, _ in fresh)
                fresh = fresh[:-1]


def _band(strength: float) -> str:
    return STRONG if strength > 0.7 else MEDIUM if strength >= 0.3 else WEAK
