"""Standing requests to the assistant, and their withdrawals.

A fitted model weighs each sentence's signs, and then how much its meaning is that of a request about answers.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import FoundNote, NoteFinder, conduct, neighbours, requests
from resonance_worker.language.findings.request_cues import CUE
from resonance_worker.language.findings.request_signs import has, is_for_the_moment, plain, signs, written
from resonance_worker.language.findings.sentence import HIDDEN, Sentence
from resonance_worker.rules.instruction_words import ANSWER, EVERY_ANSWER, FROM_NOW, SETTING, VERB
from resonance_worker.rules.instructions import CONDITION, EVERYTHING, condition_of, matter_of
from resonance_worker.rules.notes import WITHDRAWS
from resonance_worker.rules.records import Finding

WEIGHTS_FILE = Path(__file__).with_name("request_weights.json")
STANDING, WITHDRAWN = "standing", "withdrawn"
MEANING = "meaning"
"""The one weight that is not a sign's. It multiplies `conduct.margin`."""
BAR = 0.5
"""The log odds from which a sentence counts. A false instruction does more harm than a missing one."""
MOST_LISTED = 12
LONGEST_ADDITION = 14

Weights = Mapping[str, Mapping[str, float]]

_EVERYTHING = (
    r"\b(?:all|every|any) (?:\w+ ){0,4}(?:instruction|rule|request)s?\W*(?:i .*)?$"
    r"|everything i.* (?:told|asked)(?! (?:\w+ )*about)"
)
_ODDS = "odds"


@cache
def fitted() -> Weights:
    """`python -m benchmarks.true_now.request_fit` writes them."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return weights


def is_cued(sentence: Sentence) -> bool:
    return re.search(rf"\b(?:{CUE})(?!\w)", plain(sentence)) is not None


def log_odds(found: Iterable[str], weights: Mapping[str, float]) -> float:
    """Against its being neither a standing request nor a withdrawal, before its meaning is weighed."""
    return math.fsum(weights.get(sign, 0) for sign in found)


def _find(sentence: Sentence, at: object) -> Iterator[FoundNote]:
    if not is_cued(sentence):
        return
    if _only_says_how_long(sentence):
        yield from _governed(sentence)
    else:
        yield from _weighed(sentence, _text(sentence) + _addition(sentence))


def _weighed(sentence: Sentence, content: str, *, for_good: bool = False) -> Iterator[FoundNote]:
    """Nothing, if no meaning could lift it over the bar. The rest wait for the embedder."""
    found = signs(sentence, for_good=for_good)
    if is_for_the_moment(found):
        return
    odds = {sort: log_odds(found, weights) for sort, weights in fitted().items()}
    sort = max(odds, key=odds.__getitem__)
    if odds[sort] + fitted()[sort][MEANING] * conduct.WIDEST >= BAR:
        if sort == STANDING:
            details = {CONDITION: condition} if (condition := condition_of(content)) else {}
        else:
            details = {WITHDRAWS: EVERYTHING if re.search(_EVERYTHING, plain(sentence)) else "yes"}
        yield FoundNote({**details, _ODDS: repr(odds[sort])}, content=content)


def _refine(finding: Finding, embed: Embed) -> Finding | None:
    details = dict(finding.details)
    weight = fitted()[WITHDRAWN if WITHDRAWS in details else STANDING][MEANING]
    odds = float(details.pop(_ODDS))
    is_sure = odds - weight * conduct.WIDEST >= BAR
    if is_sure or odds + weight * conduct.margin(finding.content, embed) >= BAR:
        return replace(finding, details=details)
    return None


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
    return is_cued(sentence) and log_odds(signs(sentence), fitted()[STANDING]) >= BAR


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


FINDER = NoteFinder(CUE, _find, _refine)
