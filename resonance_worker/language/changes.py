"""Signs, in English, that one statement changes another. A parse is too slow for recall, so none is made."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from resonance_worker.language.terms import BASE_FORMS, FUNCTION_WORDS, folded, light_terms, terms

_CUES = {
    "change": """move moved moving change changed changing switch switched switching swap swapped swapping
        replace replaced replacing push pushed postponed reschedule rescheduled delayed deferred adjourned
        slipped shifted bumped extended extension shortened raise raised increased risen jumped climbed
        grown grew doubled halved tripled dropped lowered reduced decreased fell fallen shrunk cut trimmed
        upped improved upgrade upgraded downgraded migrated migration ported rewrote converted transferred
        relocated renamed revised updated amended corrected traded promoted reassigned renegotiated became
        become instead correction update actually went_up gone_up went_down gone_down up_to down_to back_to
        put_back brought_forward took_over taken_over taking_over takes_over make_that make_it turns_out
        scratch_that i_meant rather_than ended_up""",
    "end": """cancel cancelled canceled cancelling canceling scrapped scrapping shelved abandoned ditched
        dumped quit quitting stopped left leaving resigned retired sold closed ended withdrew withdrawn
        returned lost died broke fired removed dropping anymore no_longer no_more any_more gave_up given_up
        gave_away called_off is_off 's_off fell_through fallen_through pulled_out backed_out done_with
        rid_of paid_off laid_off used_to handed split_up""",
    "present": """now nowadays currently henceforth finally latest these_days going_forward as_of from_here
        at_last after_all this_week this_month this_term this_season this_year starting effective since""",
    "new": "new newly again today yesterday just started signed joined switched",
    "addition": """also too another additional additionally extra besides plus as_well a_second a_third
        in_addition on_top alongside separate""",
    "sameness": """still same remains remain unchanged usual always confirm reminder already
        like_every as_ever as_planned sticking staying""",
    "doubt": """maybe might perhaps possibly if whether wonder wondering considering tempted toying suppose
        supposing hypothetically rumor rumour someday idk ought could would should wish dream fancy
        thinking_about thinking_of think_of think_about some_day one_day not_sure may_be""",
    "denial": "not no never n't cannot nothing none without nobody neither dont cant wont didnt isnt aint",
    "never": "never",
    "self": "i me my we our us im ive mine",
    "indefinite": "a an",
    "pronoun": "it its that them they theyre",
    "theirs": "his her their he she",
    "person": """friend mate buddy pal colleague coworker neighbour neighbor roommate flatmate housemate
        sister brother mother mom mum father dad parent son daughter wife husband partner girlfriend
        boyfriend cousin uncle aunt niece nephew grandma grandpa grandmother grandfather teammate classmate
        cofounder competitor guy bloke couple intern""",
}
_KINDS = {
    "weekday": """monday mondays mon, tuesday tuesdays tue tues, wednesday wednesdays wed weds, thursday
        thursdays thu thur thurs, friday fridays fri, saturday saturdays, sunday sundays, weekend weekends""",
    "date": """january jan, february feb, march mar, april apr, may, june jun, july jul, august aug,
        september sep sept, october oct, november nov, december dec, spring, summer, autumn, winter""",
    "time": """noon midday, midnight, morning mornings, afternoon afternoons, evening evenings, nights,
        bedtime, breakfast, lunchtime""",
    "frequency": "daily, weekly, fortnightly, monthly, quarterly, yearly annually, once, twice",
    "number": """0 zero, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 11 eleven,
        12 twelve dozen, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen, 18 eighteen,
        19 nineteen, 20 twenty, 30 thirty, 40 forty, 50 fifty, 60 sixty, 70 seventy, 80 eighty, 90 ninety""",
}
_FAMILIES = {"weekday": "date", "money": "number", "percent": "number", "frequency": "number"}
_MONEY = frozenset(re.findall(r"\w+", "dollars bucks quid euros euro cents grand rs rupees usd eur gbp yen"))
_AUXILIARIES = frozenset(
    re.findall(r"\S+", "am is are was were has have had do does did can could will would shall should 'll 'd")
)
_ASKING = _AUXILIARIES - {"am", "had", "have", "was", "will", "did", "has", "'ll", "'d"} | {"how", "please"}
_SUBJECTS = frozenset({"i", "we", "you", "he", "she", "it", "they", "im", "ive", "there", "that"})
_OBJECTS = frozenset({"me", "us", "my", "our", "it", "we", "i"})
_LONG_SENTENCE = 160
_LONGEST_SUBJECT = 7

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\bMrs)[.!?](?=\s)|[\n。！？]")
_CLAUSE_END = re.compile(r"[,;](?= (?:and|but|so|can|could|how|what|do|should|especially) )|;| [-–—](?= )")
_WORD = re.compile(r"[$£€₹¥]?\d+(?:[.,:/]\d+)*[^\W_]*%?|n't|'[a-z]+|[^\W\d_]+?(?=n't)|[^\W\d_]\w*")
_FIGURE = re.compile(r"([$£€₹¥]?)([\d.,:/]+)(.*)")


class Value(NamedTuple):
    """`unit` is the word after a number."""

    kind: str
    text: str
    unit: str = ""


class Sentence(NamedTuple):
    """Or a clause of a long sentence. `terms` are in order."""

    start: int
    stop: int
    text: str
    terms: tuple[str, ...]


class Claim(NamedTuple):
    """What some sentences say. `subject` holds the terms before the first verb."""

    cues: frozenset[str]
    values: frozenset[Value]
    subject: frozenset[str]
    asserted: bool


@lru_cache(maxsize=2048)
def sentences(passage: str) -> tuple[Sentence, ...]:
    found, light = [], light_terms()
    for start, stop in _cut(passage, _SENTENCE_END, 0, len(passage)):
        is_long = stop - start > _LONG_SENTENCE
        for first, last in _cut(passage, _CLAUSE_END, start, stop) if is_long else [(start, stop)]:
            text = passage[first:last]
            found.append(Sentence(first, last, text, tuple(one for one in terms(text) if one not in light)))
    return tuple(found)


def _cut(text: str, boundary: re.Pattern[str], start: int, stop: int) -> Iterator[tuple[int, int]]:
    for end in [*(match.end() for match in boundary.finditer(text, start, stop)), stop]:
        if piece := text[start:end].lstrip():
            yield end - len(piece), end - len(piece) + len(piece.rstrip())
        start = end


@lru_cache(maxsize=4096)
def claim(sentence: str) -> Claim:
    written = _WORD.findall(folded(sentence))
    words = [word.lower() for word in written]
    known = _cues()
    cues = {cue for key in (*words, *map("_".join, pairwise(words))) for cue in known.get(key, ())}
    if any(map(_is_past, words)):
        cues.add("past")
    subject = _subject(words)
    if any("person" in known.get(word.removesuffix("s"), ()) for word in subject or words[:3]):
        cues.add("person_subject")
    if subject and "self" in known.get(subject[0], ()):
        cues.add("own_subject")
    if not _OBJECTS.isdisjoint(words[len(subject) + 1 :]):
        cues.add("own_object")
    if words and words[0] in ("i", "we", "im", "ive"):
        cues.add("speaker_subject")
    if "'s" in subject:
        cues.add("owned_subject")
    asks = sentence.endswith("?") or (len(words) > 1 and words[0] in _ASKING and words[1] != "not")
    named = frozenset(terms(" ".join(subject))) - light_terms()
    return Claim(frozenset(cues), frozenset(_values(written, words)), named, not asks and "doubt" not in cues)


def _is_past(word: str) -> bool:
    return (len(word) > 4 and word.endswith("ed")) or (word in BASE_FORMS and not word.endswith("s"))


def _subject(words: list[str]) -> list[str]:
    """Empty if the subject is a pronoun or is left out, or if no verb is recognised."""
    for index, word in enumerate(words[:_LONGEST_SUBJECT]):
        if word in _SUBJECTS:
            return []
        is_present = index and len(word) > 3 and word.endswith("s") and word not in FUNCTION_WORDS
        following = words[index + 1] if index + 1 < len(words) else ""
        is_plural = following in _AUXILIARIES or _is_past(following)
        is_contracted = word == "'s" and (
            is_plural or following.endswith("ing") or following in FUNCTION_WORDS
        )
        is_verb = word in _AUXILIARIES or _is_past(word) or (is_present and not is_plural) or is_contracted
        if is_verb or word in ("now", "just") or word[0].isdigit():
            return words[:index]
    return []


def _values(written: list[str], words: list[str]) -> Iterator[Value]:
    kinds, padded = _kinds(), ["", *words, ""]
    for index, word in enumerate(words):
        before, after = padded[index], padded[index + 2]
        value = kinds.get(word)
        if figure := _FIGURE.match(value.text if value else word):
            yield _figure(*figure.groups(), before=before, after=after)
        elif value:
            if before != "this" and (word != "may" or written[index] == "May" or after[:1].isdigit()):
                yield value
        elif index and written[index][0].isupper() and word not in FUNCTION_WORDS:
            yield Value("name", word)


def _figure(currency: str, digits: str, suffix: str, *, before: str, after: str) -> Value:
    digits, unit = digits.replace(",", ""), suffix or after
    if currency or unit in _MONEY or before in _MONEY:
        return Value("money", digits)
    if unit in ("%", "percent"):
        return Value("percent", digits)
    if ":" in digits or unit in ("am", "pm"):
        return Value("time", digits.removesuffix(":00"))
    beside = {value.kind for word in (before, after) if (value := _kinds().get(word))}
    is_year = len(digits) == 4 and digits.startswith("20") and not digits.endswith("00")
    if suffix in ("st", "nd", "rd", "th") or "/" in digits or "date" in beside or is_year:
        return Value("date", digits)
    if before == "at" and len(digits) <= 2 and not suffix:
        return Value("time", digits)
    return Value("number", digits, "" if unit in FUNCTION_WORDS else unit.removesuffix("s"))


def signs(earlier: Sequence[Sentence], later: Sequence[Sentence], focus: Sentence) -> dict[str, float]:
    """What speaks for and against `later` changing `earlier`. `focus` is the closest of `later`."""
    old, new, main = _joined(earlier), _joined(later), claim(focus.text)
    old_terms, new_terms = ({term for one in side for term in one.terms} for side in (earlier, later))
    fresh = new.cues - old.cues
    named = bool(main.subject - old_terms)
    has_own = not main.cues.isdisjoint(("own_object",))
    shares = bool(old_terms.intersection(focus.terms))
    found = {cue: cue in new.cues for cue in ("change", "end", "present", "new", "past", "self", "pronoun")}
    found |= {
        cue: cue in fresh for cue in ("addition", "sameness", "theirs", "denial", "person", "indefinite")
    }
    found |= {
        "unasserted": not main.asserted,
        "nothing_asserted": not new.asserted,
        "earlier_unasserted": not old.asserted,
        "never": ("never" in new.cues) != ("never" in old.cues),
        "ends_shared": shares and not main.cues.isdisjoint(("end", "denial")),
        "no_cue": new.cues.isdisjoint(("change", "end", "present", "denial")),
        "other_person": "person_subject" in main.cues and named and "person_subject" not in old.cues,
        "other_subject": named,
        "other_subject_alone": named and not has_own,
        "other_subject_shares": named and shares and not has_own,
        "other_own_subject": named and "own_subject" in main.cues,
        "other_owner": named and "owned_subject" in main.cues,
        "speaker_replaced": named and "speaker_subject" in old.cues and not has_own,
        "subject_swapped": named and bool(old.subject - new_terms),
        "subject_variant": named and bool(main.subject & old_terms),
        "subject_known": bool(main.subject) and not named,
        "subject_kept": bool(old.subject) and old.subject <= new_terms,
        "subject_lost": bool(old.subject) and old.subject.isdisjoint(new_terms),
        "own_object": has_own,
        "other_modifier": _has_other_modifier(earlier, later, old_terms, new_terms),
        "same_opening": _WORD.findall(earlier[0].text.lower())[:1]
        == _WORD.findall(later[0].text.lower())[:1],
        "several": len(later) > 1,
    }
    return {name: float(holds) for name, holds in (found | compared(old.values, new.values)).items()}


def added_words(earlier: Sequence[Sentence], later: Sequence[Sentence]) -> dict[str, float]:
    """Each word that only `later` has, as a sign in quotation marks. "Nearly" and "once" speak against."""
    old, new = ({word for one in side for word in _spelled(one.text)} for side in (earlier, later))
    return {f"'{word}'": 1.0 for word in new - old}


@lru_cache(maxsize=512)
def _spelled(sentence: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]+|\?", folded(sentence).lower().replace("'", "")))


def _joined(said: Sequence[Sentence]) -> Claim:
    """A question or a doubt beside a statement is not part of what is stated."""
    claims = [claim(one.text) for one in said]
    stated = [one for one in claims if one.asserted] or claims
    if len(stated) == 1:
        return stated[0]
    cues = frozenset(cue for one in stated for cue in one.cues)
    values = frozenset(value for one in stated for value in one.values)
    return Claim(cues, values, stated[0].subject, stated[0].asserted)


def compared(old: frozenset[Value], new: frozenset[Value]) -> dict[str, bool]:
    old_texts, new_texts = {value.text for value in old}, {value.text for value in new}
    added = [value for value in new if value.text not in old_texts]
    kinds, added_kinds = {value.kind for value in old}, {value.kind for value in added}
    measured = kinds - {"name"}
    differs = bool(_families(measured) & _families(added_kinds))
    units = {value.unit for value in old if value.unit}
    return {
        "value_differs": differs,
        "same_kind": bool(measured & added_kinds - {"number"}) or any(one.unit in units for one in added),
        "value_added": not measured and bool(added_kinds - {"name"}),
        "value_missing": bool(measured) and not differs,
        "value_repeated": any(one.text in new_texts for one in old if one.kind != "name") and not differs,
        "name_differs": "name" in kinds & added_kinds and not measured,
        "name_added": "name" in added_kinds and bool(measured),
        "name_repeated": any(one.text in new_texts for one in old if one.kind == "name"),
    }


def _families(kinds: Iterable[str]) -> set[str]:
    return {_FAMILIES.get(kind, kind) for kind in kinds}


def _has_other_modifier(
    earlier: Sequence[Sentence], later: Sequence[Sentence], old_terms: set[str], new_terms: set[str]
) -> bool:
    """As "fire inspection" has, beside "health inspection"."""
    if not old_terms & new_terms:
        return False
    old, new = (dict(pair for one in side for pair in _compounds(one.text)) for side in (earlier, later))
    return any(old[head] not in new_terms and new[head] not in old_terms for head in old.keys() & new.keys())


@lru_cache(maxsize=2048)
def _compounds(sentence: str) -> tuple[tuple[str, str], ...]:
    """Each term with the one that stands right before it, unless that is a value or a verb."""
    words = [word for word in _WORD.findall(folded(sentence).lower()) if word != "'s"]
    stems = [terms(word) if word.isalpha() and word not in _kinds() else [] for word in words]
    return tuple(
        (head[0], modifier[0])
        for word, modifier, head in zip(words, stems, stems[1:], strict=False)
        if modifier and head and word not in _cues() and not _is_past(word)
    )


@cache
def _cues() -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for cue, listed in _CUES.items():
        for word in listed.split():
            found[word] = (*found.get(word, ()), cue)
    return found


@cache
def _kinds() -> dict[str, Value]:
    """Each spelling of a value, with the first spelling as its text."""
    groups = [(kind, group.split()) for kind, listed in _KINDS.items() for group in listed.split(",")]
    return {word: Value(kind, words[0]) for kind, words in groups for word in words if word.isalpha()}
