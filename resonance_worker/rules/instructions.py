"""What a user has asked the agent to keep doing: when it applies, and which later request ends it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from producer.contract.errors import InvalidInputError
from resonance_worker.rules import instruction_words as english
from resonance_worker.rules.notes import WITHDRAWS, Details, NoteKind, StoredNote

CONDITION = "condition"
EVERYTHING = "all"
"""The value of `details.withdraws` for "forget all my instructions"."""
READ_CHARS = 1000
RELATED, ALIKE, SAME = 0.3, 0.55, 0.85
"""Cosines between two requests."""

_MAIN_CLAUSE = (
    r" (?=(?:please|pls|always|never|just|only|then|don'?t|do (?:not|it)|be|i(?:'d| would| want| prefer)"
    rf"|(?:you|u) (?:should|must|can)|(?:can|could) (?:you|u))\b|(?:{english.VERB}) (?!(?:of|for|is|you|i"
    r"|about)\b)\w)"
)
_NOT_BEFORE_A_VERB = (
    r"\b(?:i|you|u|we|to|a|an|the|my|your|any|some|about|for|or|and|of|ever|can|don'?t|me|time|when\w*|if)$"
)
_PAUSE = r"[,:;!?–—]| - |\.(?!\w)|$"
_OPENING = r"(?:^|[,:;–—.!] |- |\b(?:and|but|so|also|now|oh|ok|okay|btw) )"
_STARTS = (
    rf"\b{english.WHEN} (?=i\b|im\b|you|u\b|we\b|it\b|its\b|there\b|the\b|my\b|an? |asked|\w+ing\b"
    r"|.*\bcomes? up)",
    r"\b(?:when ?ever|any ?time|every ?time|each time) ",
    rf"{_OPENING}(?=(?:for|in|on|with|regarding|during|as for|any|every) )",
    r"\b(?=(?:for|in|on|with|to) (?:any|all|every|each|anything) )",
    r"\b(?=(?:for|in|on) (?:[\w-]+ ){1,2}(?:questions|topics|requests|queries)\b)",
)
_SUBJECT = rf"{_OPENING}(?:so )?((?:[\w-]+ ){{0,3}}?[\w-]+s) (?:should|must|(?:need|have|are) to)\b"
# "It would help if you…" says what is wanted, and not when.
_WISH = (
    r"(?:(?:like|love|prefer|appreciate|hate) it|helps?(?: me)?(?: a lot)?|(?:nice|great|good|best"
    r"|better|easier|lovely|helpful|grateful|obliged)(?: for me)?) (?:if|when)(?= (?:you|u)\b)"
)
_IDIOM = (
    r"(?:for (?:now|example|instance|once|starters|context|reference|the (?:record|love|rest)|what|god|\w+'s)"
    r"|in (?:general|fact|short|addition|that|which|other words)"
    r"|on (?:second|reflection|that|another|a side))\b"
)


class _Request(NamedTuple):
    occasion: frozenset[str]
    matter: frozenset[str]
    settings: frozenset[str]
    refuses: bool
    changes: bool


def condition_of(content: str) -> str | None:
    """The words that say when a request applies, or None if it always does."""
    text = content[:READ_CHARS]
    # One character at a time, since a few get longer in lower case and would shift the rest.
    plain = "".join(character.lower()[0] for character in text).replace("’", "'")
    plain = re.sub(rf"\b(?:{english.FROM_NOW}|{_WISH})\b", lambda match: ",".rjust(len(match[0])), plain)
    spans = [
        (start, _clause_end(plain, start))
        for number, pattern in enumerate(_STARTS)
        for match in re.finditer(pattern, plain)
        for start in [match.start() if number < 2 else match.end()]
    ]
    spans += [match.span(1) for match in re.finditer(_SUBJECT, plain)]
    named = (span for span in spans if _names_an_occasion(plain[span[0] : span[1]]))
    return next((text[start:end].strip() for start, end in named), None)


def _clause_end(plain: str, start: int) -> int:
    rest = plain[start:]
    # The commas of "about tax, rent or bills" do not end the clause.
    listed = re.match(
        rf"[^,:;.]*(?:, (?!(?:{english.VERB}|always|please)\b)[\w-]+(?: [\w-]+)?){{1,5}},? or ", rest
    )
    pauses = re.finditer(_PAUSE, rest)
    end = next(pause.start() for pause in pauses if not listed or pause.start() >= listed.end())
    before = re.split(_PAUSE.removesuffix("|$"), plain[:start])[-1]
    if re.search(rf"\b(?:{english.VERB})\b", before) or re.search(r"[,:] *\w+ \w+", rest[end:]):
        return start + end
    clauses = (match.start() for match in re.finditer(_MAIN_CLAUSE, rest[:end]))
    fitting = (at for at in clauses if " " in rest[:at] and not re.search(_NOT_BEFORE_A_VERB, rest[:at]))
    return start + next(fitting, end)


def _names_an_occasion(clause: str) -> bool:
    if re.match(_IDIOM, clause) or re.fullmatch(
        rf"(?:\w+ )?(?:all (?:of )?)?(?:{english.EVERY_ANSWER})\b.*", clause
    ):
        return False
    if re.search(
        r"(?<!thing )\b(?:you|u|to) (?:translate|summari[sz]e|recommend|quiz|draft|cite|compare)\b", clause
    ):
        return True
    return bool(matter_of(clause) - _stems(english.OF_ANY_QUERY))


def matter_of(text: str) -> frozenset[str]:
    """The stems of the words that set one request apart from another."""
    plain = re.sub(rf"\b(?:{english.FROM_NOW})\b|n't\b|'\w+", " ", text.lower().replace("’", "'"))
    return frozenset(map(_stem, re.findall(r"\w\w+", plain))) - _stems(english.FRAME)


def _stem(word: str) -> str:
    stem = re.sub(r"(?<=\w{3})(?:ie[sd]|(?:ing|er)s?|e[sd]|ly|[ey]|(?<!s)s)$|(?<=\w\w)(?<!s)s$", "", word)
    return re.sub(r"([^aeiou])\1$", r"\1", stem)[:7]


@cache
def _stems(words: str) -> frozenset[str]:
    # "No more apologies" and "no citations" are about these very verbs.
    telling = (
        r"apolog|bold|cite|comment|greet|hedge|link|list|quiz|quote|recap|summar|swear|transl|warn|sugar"
    )
    return frozenset(_stem(word) for word in words.split() if not re.match(telling, word))


@lru_cache(4096)
def _request(content: str, condition: str) -> _Request:
    action = (content.replace(condition, " ") if condition else content).lower().replace("’", "'")
    settings = (
        name for name, words in english.SETTINGS.items() if re.search(rf"\b(?:{words})(?!\w)", action)
    )
    refusal = r"\b(?:no|never|don'?t|do not|stop|quit|avoid|skip|without|zero)\b[^;.]*\W*$"
    return _Request(
        matter_of(condition),
        matter_of(action),
        frozenset(settings),
        refuses=bool(re.match(rf"(?:(?!{english.VERB})\S+ ){{0,5}}{refusal}", action)),
        changes=bool(re.search(english.CHANGE, action)),
    )


def _read(note: StoredNote) -> _Request:
    return _request(note.content[:READ_CHARS], str(note.details.get(CONDITION, ""))[:READ_CHARS])


def _displaces(later: StoredNote, earlier: StoredNote, cosine: float) -> bool:
    if earlier.details.get(WITHDRAWS):
        return False
    new, old = _read(later), _read(earlier)
    if withdraws := later.details.get(WITHDRAWS):
        return withdraws == EVERYTHING or _withdraws(new, old, cosine)
    return _same_occasion(new, old, cosine) and _same_matter(new, old, cosine)


def _withdraws(new: _Request, old: _Request, cosine: float) -> bool:
    if new.occasion and old.occasion and not _same_occasion(new, old, cosine):
        return False
    named = new.matter or new.occasion
    shared = named & (old.matter | old.occasion)
    if shared and (shared == named or (shared & old.matter and cosine >= RELATED)):
        return True
    return bool(new.settings & old.settings and cosine >= RELATED) or (bool(named) and cosine >= ALIKE + 0.1)


def _same_occasion(new: _Request, old: _Request, cosine: float) -> bool:
    """A request for one occasion is an exception to a general one, unless it says that it is a change."""
    if not (new.occasion and old.occasion):
        return new.occasion == old.occasion or new.changes or bool(old.occasion & new.matter)
    shared = new.occasion & old.occasion
    if shared in (new.occasion, old.occasion):
        return True
    return (new.changes and (bool(shared) or cosine >= ALIKE)) or (not shared and cosine >= 0.75)


def _same_matter(new: _Request, old: _Request, cosine: float) -> bool:
    shared = new.matter & old.matter
    if (common := new.settings & old.settings) and (shared or not (new.refuses or old.refuses)):
        # "Use Fahrenheit" leaves the rest of "use metric" standing.
        return common == old.settings or len(common) > 1 or new.changes
    if new.settings and old.settings and not common:
        return False
    if new.changes or new.refuses != old.refuses:
        return bool(shared) and (cosine >= ALIKE or 2 * len(shared) >= min(len(new.matter), len(old.matter)))
    return 2 * len(shared) > max(len(new.matter), len(old.matter)) or (not new.occasion and cosine >= SAME)


def _implied(content: str) -> Details:
    return {CONDITION: condition} if (condition := condition_of(content)) else {}


def _reworded(category: str | None, details: Details, content: str) -> Details:
    """A condition that a caller gave apart from the content stays."""
    return {**{name: value for name, value in details.items() if name != CONDITION}, **_implied(content)}


def _checked(details: Details) -> Details:
    condition = details.get(CONDITION, "always")
    if not isinstance(condition, str) or not condition.strip():
        raise InvalidInputError("details.condition must be text, such as 'invoices', or null for none.")
    return details


KIND = NoteKind(
    finder="instructions",
    displaces=_displaces,
    implied=_implied,
    reworded=_reworded,
    importance=lambda *_: 0.8,
    checked=_checked,
)
