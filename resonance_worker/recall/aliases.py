"""The other words that a user has for the people and things in a query: "my sister" and "Noor"."""

import re
from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.results import Note
from resonance_worker.journal import episodes
from resonance_worker.journal.rows import array
from resonance_worker.language.terms import FUNCTION_WORDS, folded, terms
from resonance_worker.notes import history, rows
from resonance_worker.rules import relations, roles
from resonance_worker.rules.notes import StoredNote
from resonance_worker.rules.roles import Role

MOST = 12
MOST_PER_PHRASE = 6

_EDGE = 500
_MOST_TERMS = 200
_SCANNED_PER_TERM = 200
_MOST_CANDIDATES = 100

_OWN = ("my", "our", "the")
_PAST = (*roles.FORMER, "old", "previous", "last")
_SAME_QUALIFIERS = {"big": "older", "elder": "older", "eldest": "older", "oldest": "older"}
_SAME_QUALIFIERS |= {"little": "younger", "youngest": "younger", "kid": "younger", "baby": "younger"}
_IDLE_QUALIFIERS = ("new", "current", "own", "dear", "two", "three", "four", "other", "pet")
# Whoever was introduced as one of these may be asked about more exactly: "my kids Ada and Tom", "my son".
_VAGUE = ("child", "sibling", "twin", "grandchild", "partner", "spouse", "dog", "cat", "colleague", "friend")
_EVERYDAY_WORDS = (
    "will may mark bill rose max art grace hope joy pat sue rob chase summer page dawn big project"
)
_BEFORE_NO_NAME = ("a", "an", "my", "our", "your", "i", "we", "you", "they", "some", "any")


class Alias(NamedTuple):
    said: str
    """The words in the query."""
    means: str
    note: Note


class _Relation(NamedTuple):
    note: StoredNote
    name: str
    other: str
    """The relation, or for an alias the other name."""
    is_alias: bool
    is_over: bool
    speaker: str | None
    """Whose it is, in a memory where several people speak."""


class _Phrase(NamedTuple):
    """A query's words for a relation, such as "my older sister". `owner` is the Ana of "Ana's sister"."""

    said: str
    role: Role
    qualifiers: frozenset[str]
    owner: str | None


class _Words:
    def __init__(self, text: str) -> None:
        self.text = text
        self.matches = list(re.finditer(r"(?<=\w)['’]s\b|(?<=s)['’](?!\w)|\w+|[.,;:!?\n]", text))
        self.forms = ["'s" if match[0][0] in "'’" else folded(match[0]).casefold() for match in self.matches]

    def at(self, place: int) -> str:
        return self.forms[place] if 0 <= place < len(self.forms) else ""

    def written(self, start: int, end: int) -> str:
        return self.text[self.matches[start].start() : self.matches[end - 1].end()]


def expansions(db: Connection, memory_id: int, text: str, *, until: int | None = None) -> list[Alias]:
    """What the relations and names in a query stand for, by the notes that were stated up to `until`."""
    if not db.execute("SELECT 1 FROM notes WHERE memory = ? AND kind = 'relation'", (memory_id,)).fetchone():
        return []
    words = _Words(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}")
    found = _aliases(words, _candidates(db, memory_id, words, until))
    if names := ", ".join(
        alias.means for alias in found if alias.means != alias.note["details"].get("relation")
    ):
        # "My brother" is Robert, who goes by Bob.
        meant = _Words(names)
        further = _by_name(meant, [one for one in _candidates(db, memory_id, meant, until) if one.is_alias])
        said = {alias.means: alias.said for alias in found}
        found += [alias._replace(said=said.get(alias.said, alias.said)) for alias in further]
    distinct = {alias.means.casefold(): alias for alias in reversed(found)}
    return [one for one in found if distinct[one.means.casefold()] is one and not _has(words, one.means)][
        :MOST
    ]


def expanded(text: str, aliases: Sequence[Alias]) -> str:
    """The query as it should be searched."""
    for said in dict.fromkeys(alias.said for alias in aliases):
        means = ", ".join(alias.means for alias in aliases if alias.said == said)
        before, found, after = text.partition(said)
        text = f"{before}{found} {means}{after}"
    return text


def _has(words: _Words, phrase: str) -> bool:
    return f" {' '.join(_Words(phrase).forms)} " in f" {' '.join(words.forms)} "


def _candidates(db: Connection, memory: int, words: _Words, until: int | None) -> list[_Relation]:
    """The relations that have a word of the query, or a word for a role in it, the latest first."""
    related = (word for _, _, role in _roles_in(words) if role.sort for word in roles.related_words(role))
    wanted = dict.fromkeys(terms(f"{words.text} {' '.join(related)}"))
    wanted.pop("user", None)
    query = """SELECT n.id FROM json_each(?2) t CROSS JOIN notes n WHERE +n.kind = 'relation' AND n.id IN (
                   SELECT note FROM note_terms WHERE memory = ?1 AND term = t.value
                   ORDER BY note DESC LIMIT ?3)
               GROUP BY n.id ORDER BY count(*) DESC, n.at DESC LIMIT ?4"""
    values = (memory, array(list(wanted)[:_MOST_TERMS]), _SCANNED_PER_TERM, _MOST_CANDIDATES)
    notes = rows.by_ids(db, [id for (id,) in db.execute(query, values)])
    in_company = bool(notes) and _has_several_speakers(db, memory)
    found = (_relation(db, note, until, in_company) for note in sorted(notes, key=lambda note: -note.at))
    return [relation for relation in found if relation]


def _relation(db: Connection, note: StoredNote, until: int | None, in_company: bool) -> _Relation | None:
    details = note.details if note.details.get("name") else relations.stated_in(note.content)
    other = details.get("relation") or details.get("alias_of")
    is_current = note.current if until is None else _was_current(db, note, until)
    if not other or is_current is None:
        return None
    is_alias, is_former = not details.get("relation"), roles.words_of(str(other))[0] in roles.FORMER
    if not is_current and (is_alias or is_former or details.get("ended")):
        return None
    is_over = not is_current or is_former or bool(details.get("ended"))
    speaker = _speaker(db, note) if in_company else None
    return _Relation(note, str(details["name"]), str(other), is_alias, is_over, speaker)


def _was_current(db: Connection, note: StoredNote, until: int) -> bool | None:
    """None if it had not yet been stated."""
    if not rows.latest_statements(db, [note.id], until=until):
        return None
    return bool(history.current_at(db, [note.id], until))


def _has_several_speakers(db: Connection, memory: int) -> bool:
    query = "SELECT role FROM messages WHERE memory = ? AND name = ? AND role != 'tool' LIMIT 1"
    names = episodes.speakers(db, memory)
    return sum(db.execute(query, (memory, name)).fetchone()[0] == "user" for name in names) > 1


def _speaker(db: Connection, note: StoredNote) -> str | None:
    query = """SELECT m.name FROM events e CROSS JOIN messages m ON m.event = e.id
               WHERE e.memory = ? AND e.key = ? AND m.role = 'user' AND m.name IS NOT NULL"""
    row = db.execute(query, (note.memory, note.event)).fetchone()
    return row[0] if row else None


def _aliases(words: _Words, known: Sequence[_Relation]) -> list[Alias]:
    if not known:
        return []
    by_role = [
        Alias(phrase.said, relation.name, relation.note.public())
        for phrase in _phrases(words, {roles.described(one.other).role for one in known})
        for relation in _meant_by(phrase, known)[:MOST_PER_PHRASE]
    ]
    return by_role + list(_by_name(words, known))


def _by_name(words: _Words, known: Sequence[_Relation]) -> Iterator[Alias]:
    for relation in known:
        if said := _mention(words, relation.name):
            is_unmarked = relation.is_over and roles.words_of(relation.other)[0] not in roles.FORMER
            owner = f"{relation.speaker}'s " if relation.speaker and not relation.is_alias else ""
            yield Alias(said, f"{owner}{'former ' * is_unmarked}{relation.other}", relation.note.public())
        elif relation.is_alias and (said := _mention(words, relation.other)):
            yield Alias(said, relation.name, relation.note.public())


def _mention(words: _Words, name: str) -> str | None:
    """Where the query has the name or a part of it, unless that is part of somebody else's name."""
    parts = relations.name_words(folded(name))
    for start in (place for place, form in enumerate(words.forms) if form in parts):
        end = start + 1
        while words.at(end) in parts:
            end += 1
        said, after = words.written(start, end), words.written(end, end + 1) if words.at(end) else ""
        is_word = words.at(start - 1) in _BEFORE_NO_NAME or said.casefold() in FUNCTION_WORDS
        is_word = is_word or said.casefold() in _EVERYDAY_WORDS.split()
        if is_word and (said.islower() or (start == 0 and words.at(end) not in ("'s", "is", "has", ""))):
            continue
        if not (len(parts) > 1 and after.istitle() and after != "I"):
            return said
    return None


def _roles_in(words: _Words) -> Iterator[tuple[int, int, Role]]:
    """Each word as a role, and the longest one where several words make one, as "sister in law" does."""
    start = 0
    while start < len(words.forms):
        ends = range(min(start + roles.LONGEST, len(words.forms)), start, -1)
        named = ((end, role) for end in ends if (role := roles.role_named(words.forms[start:end])))
        end, role = next(named, (start + 1, Role(roles.singular(words.forms[start]))))
        yield start, end, role
        start = end


def _phrases(words: _Words, held: set[Role]) -> Iterator[_Phrase]:
    is_keywords = not FUNCTION_WORDS.intersection(words.forms)
    for start, end, role in _roles_in(words):
        qualifies_another = (after := roles.role_named([words.at(end)])) and after.sort == "person"
        if not (role.sort or role in held) or qualifies_another or words.at(end) == "of":
            continue
        first = start
        while (
            start - first < 3 and words.at(first - 1).isalnum() and words.at(first - 1) not in FUNCTION_WORDS
        ):
            first -= 1
        qualifiers, opener = frozenset(words.forms[first:start]), words.at(first - 1)
        if opener == "'s" and words.at(first - 2) not in FUNCTION_WORDS:
            owner = None if words.at(first - 2) == "user" else words.at(first - 2)
            yield _Phrase(words.written(first - 2, end), role, qualifiers, owner)
        elif opener in _OWN:
            yield _Phrase(words.written(first - 1, end), role, qualifiers, None)
        elif is_keywords or (role.broader in ("parent", "grandparent") and not _is_anothers(opener)):
            yield _Phrase(words.written(start, end), role, frozenset(), None)


def _is_anothers(determiner: str) -> bool:
    return determiner in ("a", "an", "his", "her", "their", "your", "whose", "this", "that", "any", "every")


def _meant_by(phrase: _Phrase, known: Sequence[_Relation]) -> list[_Relation]:
    """Those that fit best: "my partner" is the climbing partner only for want of any other."""
    fits = [(misfit, one) for one in known if (misfit := _misfit(phrase, one)) is not None]
    best = min((misfit for misfit, _ in fits), default=0)
    return [relation for misfit, relation in fits if misfit == best]


def _misfit(phrase: _Phrase, relation: _Relation) -> int | None:
    owners = roles.words_of(folded(relation.speaker)) if relation.speaker else [None]
    if relation.is_alias or phrase.owner not in owners:
        return None
    role, qualifiers = roles.described(relation.other)
    wanted, held = _telling(phrase.qualifiers), _telling(frozenset(qualifiers))
    if phrase.role.name == "ex":
        return 0 if role.name == "ex" or (relation.is_over and "partner" in roles.lineage(role)) else None
    asks_past = bool(phrase.qualifiers.intersection(_PAST))
    if relation.is_over != asks_past and (relation.is_over or role.sort == "person"):
        return None
    is_vaguer = role.name in _VAGUE and role.name in roles.lineage(phrase.role)[1:]
    if not (phrase.role.name in roles.lineage(role) or is_vaguer):
        return None
    if wanted - held and (held or not wanted <= {"older", "younger"}) and not wanted & held:
        return None
    is_other_kind = role.name in ("partner", "manager", "doctor") and bool(held - wanted)
    return 4 * is_vaguer + 2 * bool(wanted - held) + is_other_kind


def _telling(qualifiers: frozenset[str]) -> set[str]:
    return {
        _SAME_QUALIFIERS.get(word, word) for word in qualifiers if word not in (*_PAST, *_IDLE_QUALIFIERS)
    }
