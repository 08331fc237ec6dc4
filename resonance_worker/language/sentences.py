"""Cutting a text into the parts that can be quoted alone: sentences, long ones' clauses, items and code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONG = 140
"""A longer sentence is cut where a new clause begins."""
LONGEST = 400
_SHORTEST_CLAUSE = 30
_LONGEST_HEADING = 120
_SECTION, _LABEL, _PARAGRAPH, _ITEM = range(4)

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s")
_SENTENCE_END = re.compile(r"""[.!?…][.!?"'’”)\]*]*+(\s++)(?=[^a-z]|i\b)|[。！？]+()|[}\]](\s++)(?=[A-Z])""")
_ABBREVIATED = re.compile(
    r"(?:\b(?:[A-HJ-Z]|Dr|Mrs?|Ms|St|Prof|Mt|Jr|Sr|No|vs|e\.g|i\.e|approx|ca|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)"
    r"|^[\s#*]*\d{1,2})$"
)
_REQUEST = r"(?:can|could|would|do|will) you|(?:what|how|why)(?:['’]s| (?:is|are|do|does|can|should|would))"
_DOUBT = r"I['’]m (?:\w+ )?(?:wondering|not sure|unsure|curious)|I wonder"
# What follows must stand by itself, and must not take back what came before, as "but" and "unless" may.
_CLAUSE_END = re.compile(
    rf"(?:[,;]| [-–—])( )(?=(?:(?:and|so|but) )?(?:{_REQUEST}|{_DOUBT})|(?:and|so) (?:I|we|my|our|now)\b)"
)
_CONDITIONAL = re.compile(r"\b(?:if|unless|suppose|imagine)\b", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|nor|without|cannot)\b|n['’]t\b", re.IGNORECASE)
# Between two words in lower case, so outside any name or number.
_PLAIN_GAP = re.compile(r"(?<=[a-z]{2}) (?=[a-z]{2})")
_NUMBER_WORD = re.compile(r"\b(?:hundred|thousand|million|billion|\w+ty|half|point)\b")
_REFERS_BACK = re.compile(r"(?:it|he|she|they|that|this|these|those|but|however|otherwise)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:these|those)\b(?! days| who)")
_ANSWERS = re.compile(r"(?:yes|no|yeah|yep|nope|about|around|since|because)\b", re.IGNORECASE)


class Sentence(NamedTuple):
    """`heading` and `antecedent` are the places, in the same list, of what it cannot be read without."""

    start: int
    stop: int
    is_code: bool = False
    heading: int | None = None
    antecedent: int | None = None

    def moved(self, places: int) -> "Sentence":
        """As it is in a list that has so many others before its own."""
        heading, antecedent = (None if place is None else place + places for place in self[3:])
        return self._replace(heading=heading, antecedent=antecedent) if places else self


def sentences(
    text: str, start: int = 0, stop: int | None = None, *, longest: int = LONGEST
) -> list[Sentence]:
    """In order. Together they hold all of `text[start:stop]` but the space between them."""
    found: list[Sentence] = []
    outline: list[tuple[int, int]] = []
    in_code = text.count("```", 0, start) % 2 == 1
    for match in _LINE.finditer(text, start, len(text) if stop is None else stop):
        is_fence = match[0].count("```") % 2 == 1
        if in_code or is_fence:
            _add_code(found, text, *match.span(), longest)
            in_code ^= is_fence
            continue
        first, level = len(found), _level(match[0], is_indented=text.endswith((" ", "\t"), 0, match.start()))
        outline = [entry for entry in outline if entry[0] < level]
        above = outline[-1][1] if outline and level != _PARAGRAPH else None
        for place, (begin, end) in enumerate(_parts(text, *match.span(), longest)):
            heading = first if place and level >= _ITEM else above
            refers_back = place and (_REFERS_BACK.match(text, begin) or _POINTS_BACK.search(text, begin, end))
            found.append(Sentence(begin, end, False, heading, len(found) - 1 if refers_back else None))
        if level != _PARAGRAPH:
            outline.append((level, first))
        elif match[0].endswith(":") and found[-1].stop - found[-1].start <= _LONGEST_HEADING:
            outline.append((level, len(found) - 1))
    return found


def _level(line: str, *, is_indented: bool) -> int:
    """A line belongs under the nearest line above it that has a lower level."""
    if _BULLET.match(line):
        return _ITEM + is_indented
    if len(line) > _LONGEST_HEADING:
        return _PARAGRAPH
    return _SECTION if line.startswith("#") else _LABEL if line.endswith(("**", "**:")) else _PARAGRAPH


def _add_code(found: list[Sentence], text: str, start: int, stop: int, longest: int) -> None:
    """Lines of code mean little one by one, so they are kept together."""
    if found and found[-1].is_code and stop - found[-1].start <= longest:
        found[-1] = found[-1]._replace(stop=stop)
    else:
        found += [Sentence(begin, end, True) for begin, end in _within_limit(text, start, stop, longest)]


def _parts(text: str, start: int, stop: int, longest: int) -> Iterator[tuple[int, int]]:
    for sentence in _line_sentences(text, start, stop):
        for clause in _clauses(text, *sentence):
            yield from _within_limit(text, *clause, longest)


def _line_sentences(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for match in _SENTENCE_END.finditer(text, start, stop):
        end, following = match.span(match.lastindex or 0)
        is_abbreviation = match[0][0] == "." and _ABBREVIATED.search(
            text[max(start, match.start() - 8) : match.start()]
        )
        if following < stop and not is_abbreviation:
            yield start, end
            start = following
    yield start, stop


def _clauses(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for match in _CLAUSE_END.finditer(text, start, stop) if stop - start > LONG else ():
        end, following = match.span(1)
        is_short = min(end - start, stop - following) < _SHORTEST_CLAUSE
        if not is_short and not _CONDITIONAL.match(text, start):
            yield start, end
            start = following
    yield start, stop


def _within_limit(text: str, start: int, stop: int, longest: int) -> Iterator[tuple[int, int]]:
    while stop - start > longest:
        end = _least_harmful_cut(text, start + longest // 2, start + longest * 9 // 10)
        yield start, end
        start = end + text[end].isspace()
    yield start, stop


def _least_harmful_cut(text: str, earliest: int, latest: int) -> int:
    """After a comma, or else between plain words that are not part of a negation or a number."""
    if comma := max(text.rfind(mark, earliest, latest) + 1 for mark in (", ", "; ", "，", "、")):
        return comma
    for gap in reversed([match.start() for match in _PLAIN_GAP.finditer(text, earliest, latest)]):
        if not _NEGATION.search(text, max(0, gap - 40), gap + 8) and not _NUMBER_WORD.search(
            text, gap - 12, gap + 12
        ):
            return gap
    space = text.rfind(" ", earliest, latest)
    return space if space > 0 else latest


def is_elliptical(sentence: str) -> bool:
    """Whether a reply, such as "Yes, twice" or "It was in May", says little without its question."""
    return len(sentence) < _SHORTEST_CLAUSE or bool(_ANSWERS.match(sentence) or _REFERS_BACK.match(sentence))
