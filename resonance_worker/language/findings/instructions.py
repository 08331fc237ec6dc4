"""Standing requests to the assistant, and their withdrawals.

A fitted model weighs each sentence's signs, and then how much its meaning is that of a request about answers.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import (
    FoundNote,
    NoteFinder,
    conduct,
    neighbours,
    request_cues,
    requests,
)
from resonance_worker.language.findings.request_signs import (
    has,
    is_for_the_moment,
    plain,
    signs,
    takes_back,
    written,
)
from resonance_worker.language.findings.sentence import HIDDEN, Sentence
from resonance_worker.rules.instruction_words import ANSWER, EVERY_ANSWER, FROM_NOW, SETTING, VERB
from resonance_worker.rules.instructions import CONDITION, EVERYTHING, condition_of, matter_of
from resonance_worker.rules.notes import WITHDRAWS
from resonance_worker.rules.records import Finding

WEIGHTS_FILE = Path(__file__).with_name("request_weights.json")
STANDING, WITHDRAWN = "standing", "withdrawn"
CUES, EXAMPLES = "cues", "examples"
"""Beside each sort's weights, the file has those of `request_cues` and of `conduct`."""
MEANING = "meaning"
"""The one weight that is not a sign's. It multiplies `conduct.margin`."""
BARS = {STANDING: 0.5, WITHDRAWN: -1.5}
"""In log odds. A false instruction is in every block. A false withdrawal harms only a request like it."""
MOST_LISTED = 12
LONGEST_ADDITION = 14

Weights = Mapping[str, Mapping[str, float]]

_EVERYTHING = (
    r"\b(?:all|every|any) (?:\w+ ){0,4}(?:instruction|rule|request)s?\W*(?:i .*)?$"
    r"|everything i.* (?:told|asked)(?! (?:\w+ )*about)"
)
_NAMING = r"(?:please |just )?call me \w+(?:,? please)?\W*"
"""The profile keeps this, and replaces it when another name is given."""
_ODDS = "odds"


@cache
def fitted() -> Weights:
    """`python -m benchmarks.true_now.request_fit` writes them."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return weights


def _is_cued(text: str) -> bool:
    return request_cues.passes(text, fitted()[CUES])


def log_odds(found: set[str], weights: Weights) -> dict[str, float]:
    """For each sort that these signs allow, against its being of neither. Its meaning is not weighed yet."""
    if is_for_the_moment(found):
        return {}
    sorts = (STANDING, WITHDRAWN) if takes_back(found) else (STANDING,)
    return {sort: math.fsum(weights[sort].get(sign, 0) for sign in found) for sort in sorts}


def sort_of(odds: Mapping[str, float], margin: float, weights: Weights) -> str | None:
    whole = {sort: value + weights[sort][MEANING] * margin for sort, value in odds.items()}
    best = max(whole, key=whole.__getitem__, default=None)
    return best if best and whole[best] >= BARS[best] else None


def _find(sentence: Sentence, at: object) -> Iterator[FoundNote]:
    if _only_says_how_long(sentence):
        yield from _governed(sentence)
    elif _is_cued(plain(sentence)) and not re.fullmatch(_NAMING, plain(sentence)):
        yield from _weighed(sentence, _text(sentence) + _addition(sentence))


def _weighed(sentence: Sentence, content: str, *, for_good: bool = False) -> Iterator[FoundNote]:
    """Nothing, if no meaning could lift it over a bar. The rest wait for the embedder."""
    odds = log_odds(signs(sentence, for_good=for_good), fitted())
    if sort_of(odds, conduct.WIDEST, fitted()):
        yield FoundNote({_ODDS: json.dumps(odds)}, content=content)


def _refine(finding: Finding, embed: Embed) -> Finding | None:
    content = finding.content
    margin = conduct.margin(content, fitted()[EXAMPLES], embed)
    sort = sort_of(json.loads(finding.details[_ODDS]), margin, fitted())
    if sort == WITHDRAWN:
        return replace(
            finding, details={WITHDRAWS: EVERYTHING if re.search(_EVERYTHING, content.lower()) else "yes"}
        )
    condition = condition_of(content)
    return replace(finding, details={CONDITION: condition} if condition else {}) if sort else None


def _only_says_how_long(sentence: Sentence) -> bool:
    """ "New rule:", "That goes for everything I ask." and "Do that every time"."""
    words = plain(sentence)
    if not has(rf"{FROM_NOW}|{EVERY_ANSWER}|always|every time|keep it that way", words):
        return False
    if has(rf"(?:{VERB}|stop|quit) (?!it|that|this|in mind)\w+", words):
        return False
    rest = re.sub(
        rf"\b(?:goes|appl\w+|mean|remember|favou?r|few|couple|follow\w*|{ANSWER}|small|quick)\b", "", words
    )
    return not matter_of(rest) and not has(rf"{SETTING}|{HIDDEN}", words)


def _governed(sentence: Sentence) -> Iterator[FoundNote]:
    """The requests before or after a sentence that says how long they last."""
    before, after = neighbours(sentence)
    is_heading = sentence.words.endswith(": ")
    looks_back = not after or (not is_heading and has(r"that|it|^always|^every", sentence.words))
    for other in before[-1:] if looks_back else after[: MOST_LISTED if is_heading else 1]:
        if not _stands_alone(other):
            content = f"{_text(other)} {_text(sentence)}" if looks_back else _text(other)
            if not (found := list(_weighed(other, content, for_good=True))):
                return
            yield from found


def _stands_alone(sentence: Sentence) -> bool:
    return _is_cued(plain(sentence)) and bool(sort_of(log_odds(signs(sentence), fitted()), 0, fitted()))


def _addition(sentence: Sentence) -> str:
    """A short sentence that goes on with the request: "Keep it short from now on. Three lines at most." """
    for other in islice(neighbours(sentence)[1], 1):
        narrows = re.match(r"(?:no|not|only|just|nothing|do not|even|at most) (?!kidding)", other.words)
        goes_on = narrows or (requests.is_fragment(other) and has(SETTING, plain(other)))
        if goes_on and len(other.tokens) <= LONGEST_ADDITION and not _stands_alone(other):
            return f" {_text(other)}"
    return ""


def _text(sentence: Sentence) -> str:
    return written(sentence).lstrip("-*•) ")


FINDER = NoteFinder(_is_cued, _find, _refine)
