"""The people, pets and things that the speaker introduces by name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import FoundNote, NoteFinder
from resonance_worker.language.findings.introductions import (
    CUE,
    ENDINGS,
    MENTIONS,
    NAMINGS,
    STATEMENTS,
    Introduction,
)
from resonance_worker.language.findings.meanings import bearer_of_name, is_a_name
from resonance_worker.language.findings.nominals import NAME, Nominals
from resonance_worker.language.findings.sentence import MONTH, Sentence
from resonance_worker.rules import relations, roles
from resonance_worker.rules.records import Finding

_PRAISE = (
    r"new|current|own|dear|darling|lovely|beloved|wonderful|amazing|awesome|beautiful|sweet|cute|adorable"
    r"|gorgeous|good|close|poor|trusty|crazy|silly|annoying|brilliant|fantastic|only|late|other|second|third"
    r"|faithful|romantic|brand|very|usual|regular|now|\d+|\S+-(?:year|month|week|yr)s?-old|years?|months?|weeks?|\d+yo|,"
)
_NO_NAME = (
    rf"(?:{MONTH}) \d.*|christmas|easter|god|christ|jesus|english|spanish|french|german|chinese|italian"
    r"|japanese|catholic|jewish|muslim|irish|indian|american|british|asap|tv|ai|pdf|i|dr|mr|mrs|ms|prof|sir|miss"
)
# "Coffee is my best friend" and "Google is my doctor" introduce nobody, and the profile has the last two.
_NO_RELATION = (
    r"\b(?:favou?rite|fave|go-to|hero|idol|inspiration|rock|world|life|everything|spirit animal|role model"
    r"|enemy"
    r"|imaginary|fictional|future|dream|ideal|pretend|fake|potential|prospective|would-be|character"
    r"|protagonist|narrator|villain|npc|hand|guest|type|choice)\b"
    r"|^(?:home|employer)$"
)
_FICTION = (
    r"\b(?:in|for) (?:my|the|this|our|a) (?:\w+ ){0,2}(?:novel|story|screenplay|script|game|campaign|dream"
    r"|fanfic|play|poem|song|sims|skyrim) |\b(?:song|poem|story|novel|scene|joke|lyrics?|book|film|movie) "
    r"(?:\w+ ){0,4}(?:goes|where|in which|called|titled) |^had (?:i|we) |\b(?:word problem"
    r"|test (?:fixture|data)|dummy data)\b|(?<!\bi )(?<!you )\b(?:think"
    r"|assume) "
)
_NOT_SO = (
    r"\b(?:would|could|might|'d|never|not|hope|hoping|want|wanna|plan|planning|thinking|nearly|almost|sacked"
    r"|fired|dropped)\b(?: \S+){0,3} $"
)


_COUNTERPARTS = {"parent": "child", "child": "parent", "sibling": "sibling", "grandparent": "grandchild"}
_COUNTERPARTS |= {"spouse": "spouse", "partner": "partner", "friend": "friend", "manager": "direct report"}
_UNSURE = "unsure"
"""A detail that marks a name which may be an ordinary word, until `_confirmed` has asked the embedder."""


def _find(sentence: Sentence, at: int) -> Iterator[FoundNote]:
    """The first wording to give a name its role wins."""
    if not re.search(rf"\b(?:{CUE})\b", sentence.text(range(len(sentence.tokens))).lower().replace("’", "'")):
        return
    passage = Nominals(sentence.with_neighbours())
    seen: set[tuple[str, bool]] = set()
    for introduction in (*ENDINGS, *NAMINGS, *STATEMENTS, *MENTIONS):
        for match in re.finditer(rf"(?<!\S){introduction.pattern}", passage.words):
            if passage.locate(_anchor(match))[0] is sentence and _is_asserted(passage, match, introduction):
                notes = list(_notes(passage, match, introduction))
                yield from (note for note in notes if _key(note) not in seen)
                seen.update(map(_key, notes))


def _key(note: FoundNote) -> tuple[str, bool]:
    return note.details["name"].casefold(), "alias_of" in note.details


def _anchor(match: re.Match[str]) -> int:
    """A wording that runs over two sentences belongs to the one that has its cue."""
    return match.start("cue") if "cue" in match.groupdict() else match.start()


def _is_asserted(passage: Nominals, match: re.Match[str], introduction: Introduction) -> bool:
    for offset in (match.start(), _anchor(match)):
        sentence, place = passage.locate(offset)
        before = "".join(f"{form} " for form in sentence.forms[:place])
        if sentence.supposes(place, reported=introduction not in MENTIONS) or re.search(_FICTION, before):
            return False
        if introduction not in MENTIONS and (sentence.asks(len(before)) or re.search(_NOT_SO, before)):
            return False
        if re.match(r"(?:i|we) (?:nearly|almost) ", match[0]):
            return False
    # "The dog, Rex," may be anybody's, unless the speaker is in the sentence too.
    return "familiar" not in match.groupdict() or bool(re.search(r"\b(?:i|me|my|we|us|our) ", sentence.words))


def _notes(passage: Nominals, match: re.Match[str], introduction: Introduction) -> Iterator[FoundNote]:
    groups = match.groupdict()
    names = list(_names(passage, match))
    if "known" in groups:
        known = _capitalised(" ".join(passage.written(match.span("known"))))
        yield from (
            FoundNote({"name": name, "alias_of": known}, "person") for name in map(_capitalised, names)
        )
        return
    said = _role_said(passage, match) or [introduction.relation]
    relation, is_plural = _relation(said)
    is_one_of = groups.get("several") is not None
    if not relation or re.search(_NO_RELATION, relation):
        return
    if is_plural and len(names) < 2 and not is_one_of and introduction in MENTIONS:
        return
    is_several = is_plural or is_one_of or bool({"other", "second"} & set(said))
    marks = {"many": "yes"} if is_several and relations.is_one_at_a_time(relation) else {}
    marks |= {"ended": "yes"} if introduction in ENDINGS else {}
    for name in names if is_plural or "own" in groups else names[:1]:
        details = {"name": _capitalised(name), "relation": relation} | marks
        is_unsure = introduction not in NAMINGS and _may_be_a_word(name, relation, "equated" in groups)
        details |= {_UNSURE: "yes"} if is_unsure else {}
        yield from (FoundNote(one, introduction.sorts) for one in (*_ending(details), details))


def _role_said(passage: Nominals, match: re.Match[str]) -> list[str]:
    if "own" in match.groupdict():
        lineage = roles.lineage(roles.described(" ".join(passage.written(match.span("own")))).role)
        return [_COUNTERPARTS[role] for role in lineage if role in _COUNTERPARTS][:1]
    return passage.written(match.span("role")) if "role" in match.groupdict() else []


def _may_be_a_word(name: str, relation: str, is_equated: bool) -> bool:
    """True without a capital, and for "Coffee is my best friend". Nobody says that of a niece or a dog."""
    role = roles.described(relation).role
    if roles.words_of(name)[0] in (*relations.TITLES, "the"):
        return False
    is_figurative = role.sort == "person" and ("relative" not in roles.lineage(role) or role.name == "child")
    return name.islower() or (is_equated and is_figurative and " " not in name)


def _ending(details: dict[str, str]) -> Iterator[dict[str, str]]:
    """An ex-wife stays one whoever comes next, so a note of its own says that she is no longer the wife."""
    present = re.sub(r"^(?:ex|former)[- ]", "", details["relation"])
    if present != details["relation"] and relations.is_one_at_a_time(present):
        yield {**details, "relation": present, "ended": "yes"}


def _names(passage: Nominals, match: re.Match[str]) -> Iterator[str]:
    start = match.start("names")
    for one in re.finditer(rf"(?:the )?{NAME}|the #\S+ ", match["names"]):
        name = " ".join(passage.written((start + one.start(), start + one.end())))
        if not re.fullmatch(_NO_NAME, name.lower().rstrip(".")) and 0 < len(name) <= relations.LONGEST:
            yield name


def _capitalised(name: str) -> str:
    return re.sub("^The ", "the ", name.title()) if name.islower() else name


def _relation(said: list[str]) -> tuple[str, bool]:
    """The words that tell one relation from another, in the singular, and whether they were plural."""
    if re.fullmatch(r"\S+[ -]year[ -]old", " ".join(said)):
        return "child", False
    words = [word.lower() if roles.described(word).role.sort and word.istitle() else word for word in said]
    words = [word for word in words[:-1] if not re.fullmatch(_PRAISE, word.lower())] + words[-1:]
    if words[0].lower() in ("old", "previous", "last") and len(words) > 1:
        role = roles.described(" ".join(words[1:])).role
        has_ended = role.sort == "person" and role.name != "friend" and "relative" not in roles.lineage(role)
        words = words if words[1] == "man" else ["former"] * has_ended + words[1:]
    head = words[-1] if words[-1].isupper() else roles.singular(words[-1].lower())
    is_plural = head.lower() != words[-1].lower()
    relation = " ".join([*words[:-1], head if is_plural else words[-1]])
    return relation if len(relation) <= relations.LONGEST else "", is_plural


def _confirmed(finding: Finding, embed: Embed) -> Finding | None:
    """The finder gives the sorts that its wording allows, and the one that applies becomes the category."""
    details = {key: value for key, value in finding.details.items() if key != _UNSURE}
    relation = details.get("relation")
    sort = (roles.described(relation).role.sort or bearer_of_name(relation, embed)) if relation else "person"
    if sort not in (finding.category or "").split():
        return None
    if _UNSURE in finding.details and not is_a_name(details["name"], embed):
        return None
    return replace(finding, details=details, category="thing" if sort == "object" else sort)


FINDER = NoteFinder(CUE, _find, _confirmed)
