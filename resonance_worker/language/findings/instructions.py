"""Standing requests to the assistant, and their withdrawals.

A sentence is one if it tells the assistant to do something and says that this is for good. Where either is
in doubt, it must also mean something like a request about answers.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from itertools import islice, takewhile

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import FoundNote, NoteFinder, neighbours, requests
from resonance_worker.language.findings.conduct import concerns_answers
from resonance_worker.language.findings.sentence import HIDDEN, Sentence, own_words
from resonance_worker.rules.instruction_words import (
    ANSWER,
    ANSWERS,
    ASSISTING,
    CHANGE,
    EVERY_ANSWER,
    FROM_NOW,
    SETTINGS,
    WHEN,
)
from resonance_worker.rules.instructions import CONDITION, EVERYTHING, condition_of, matter_of
from resonance_worker.rules.notes import WITHDRAWS
from resonance_worker.rules.records import Finding

MOST_LISTED = 12
LONGEST_ADDITION = 14
LONGEST_BARE = 200

_VERB = "|".join(ASSISTING.split())
_ASKING = (
    r"(?:ask|request|paste|send|share|mention|bring|say|type|give|show|upload|tell|write|talk|discuss"
    r"|chat|speak"
    r"|message|quer|submit|forward|post)\w*"
)
_ON_ASKING = (
    rf"{WHEN} (?:ever )?(?:(?:i|we)(?:'?m|'re| am| are)? (?:ever |\w+ly )?{_ASKING}|asked"
    rf"|(?:the|a|my) (?:topic|question|subject))|{WHEN} (?:\S+ ){{1,6}}(?:comes? up"
    r"|(?:is|are) (?:mentioned|involved))"
    rf"|(?:when ?ever|when|any ?time|every ?time|each time) (?:you|u) (?:{_VERB})"
    r"|(?<!there )(?:any|every|all) (?:\S+ ){1,4}(?:(?:you|u) (?!would|could|can|might)\w+|i (?:ask|send"
    r"|paste|share))"
    r"|(?:when ?ever|any ?time|every ?time|each time) i (?:need|want) an? "
)
_REPEATEDLY = r"when ?ever|any ?time|every ?time|each time|if (?:i|i'?m|you|we) ever"
_OFTEN = (
    r"always|never|ever|no more|any ?more|with me|to me like|(?:stop|quit) \w+ing|(?:address|refer to) me"
    r"|in general|as a habit|treat me|" + _REPEATEDLY
)
_ONE_OFF = (
    r"\b(?:(?:just|only) (?:for )?(?:this|today|now|once)|this (?:once|time|one)|for (?:now|today"
    r"|tonight|this)"
    r"|(?<!from )(?<!starting )(?<!of )(?:today|tonight|tomorrow)|right now|the (?:following|above)|below)\b"
)
_POINTING = r"\b(?:this|these|those|that one|here|it|them|him|her|the (?:code|function|text|script|user))\b"
_ROLE = (
    r"(?:^|[.!?\n] *)(?:(?:from now on|now|hi|hello),? )?(?:(?:you are|you're"
    r"|you will be) (?:now )?(?:an?|the) "
    r"|(?:(?:i want you to|you will|please) )?(?:act as|pretend|play the)|let'?s (?:play|pretend)"
    r"|imagine you)"
)
_SETTING = "|".join(SETTINGS.values())
_EVERYTHING = (
    r"\b(?:all|every|any) (?:\w+ ){0,4}(?:instruction|rule|request)s?\W*(?:i .*)?$"
    r"|everything i.* (?:told|asked)"
)
_DOUBT = "doubtful"

# A cue costs a parse of the whole message, so common words count only where a request would have them.
_NO_SUBJECT = "".join(
    f"(?<!{word} )" for word in ("i", "'s", "'m", "'re", "'ve", "is", "are", "was", "we", "'ll")
)
_START = r"(?:^|(?<=[.,!?:;-] )|(?<=\bso )|(?<=\bok )|(?<=\bpls )|(?<=please ))"
_CUE = "|".join(
    (
        FROM_NOW,
        EVERY_ANSWER,
        _ON_ASKING,
        _REPEATEDLY,
        ANSWERS,
        rf"(?=always|never|ever){_NO_SUBJECT}(?:always|never|ever) (?:{_VERB}|be|\w+ (?:me|my|the|a))",
        r"(?:always|ever|please|pls)\W*$|no (?:more|need)|stop with|(?:stop|quit) \w+ing"
        r"|(?:address|refer to) me",
        r"(?:prefer|rather|helps?(?: me)?|like it|hate it|love it) (?:it )?(?:if |that |when )?(?:you|u)",
        rf"remember to (?:{_VERB})|treat me|(?:should|must) (?:always|never)|i(?:'d)? (?:want|like) all"
        r"|i (?:always|never|only) (?:want|need)"
        r"|(?:you|u) (?:can|may) (?:\w+ )?(?:stop|quit|drop|skip|lose|ditch)",
        r"dispense|discontinued|needn'?t|(?:no longer|don'?t|not) (?:need|have to|appl|necessary"
        r"|required|bother)\w*",
        r"(?:don'?t|do not|longer) want(?= [^.]*(?:any ?more|you))|take (?:\w+ )?back|withdraw|retract"
        r"|(?:got|getting) old",
        rf"{_START}(?:forget|ignore|disregard|scrap|scratch|cancel|never ?mind|drop|ditch|lose|nix"
        r"|enough|go back"
        rf"|switch|revert|(?:don'?t|do not) (?:{_VERB})|use|answer|reply|respond|speak|talk to|avoid"
        r"|stick to|be"
        rf"|(?:{WHEN}|for|in|on|with|regarding) [^.!?]{{3,80}}? (?<!to )(?<!i )(?<!we )(?<!and )(?:(?<=[,:] )"
        rf"(?:{_VERB}|please|just|only|don'?t|do not|be|no|i(?:'d)? (?:want|prefer|like))"
        r"|(?:give|show|tell) me))",
    )
)


class _Certainty(Enum):
    SURE = ""
    LIKELY = "likely"
    """It stands unless its meaning is plainly another."""
    POSSIBLE = "possible"
    """It stands if its meaning is plainly that of a request about answers."""


def _find(sentence: Sentence, at: object) -> Iterator[FoundNote]:
    plain = _plain(sentence)
    if not re.search(rf"\b(?:{_CUE})(?!\w)", plain):
        return
    if re.search(rf"\b(?:{FROM_NOW}|{EVERY_ANSWER}|always|every time)\b", plain) and _only_says_how_long(
        plain
    ):
        yield from _governed(sentence)
    elif (certainty := _certainty(sentence)) is not None:
        yield _note(_text(sentence) + _addition(sentence), certainty)
    elif requests.withdrawal(sentence) and not re.search(_ONE_OFF, plain):
        extent = EVERYTHING if re.search(_EVERYTHING, plain) else "yes"
        yield FoundNote({WITHDRAWS: extent}, content=_text(sentence))


def _note(content: str, certainty: _Certainty) -> FoundNote:
    details = {CONDITION: condition_of(content), _DOUBT: certainty.value}
    return FoundNote({name: value for name, value in details.items() if value}, content=content)


def _certainty(sentence: Sentence, *, lasting: bool = False) -> _Certainty | None:
    """None if this is no standing request. With `lasting`, another sentence has said that it is for good."""
    plain, clause = _plain(sentence), _condition(sentence)
    for_good = lasting or _has(FROM_NOW, plain)
    if (_has(_ONE_OFF, plain) and not (for_good or _has(_ON_ASKING, plain))) or _plays_a_role(sentence):
        return None
    taken_back = (not for_good and requests.withdrawal(sentence)) or range(0)
    breaks = [clause.stop] if clause else []
    asked = [one for one in requests.directives(sentence, breaks) if one.place not in (*taken_back, *clause)]
    if asked:
        return _as_directive(sentence, asked, for_good=for_good, conditional=bool(clause))
    if taken_back:
        return None
    return _as_statement(sentence, clause, for_good=for_good) or _as_loose_request(
        sentence, for_good=for_good
    )


def _as_loose_request(sentence: Sentence, *, for_good: bool) -> _Certainty | None:
    """Typed with no punctuation, a request has no clause of its own. Its meaning then has to decide."""
    plain = _plain(sentence)
    recurs = for_good or _has(rf"{_ON_ASKING}|{_REPEATEDLY}|every time|(?:always|ever|again)\W*$", plain)
    if not recurs or "?" in plain or requests.is_reported(sentence) or _is_part_of_a_task(sentence):
        return None
    return _Certainty.POSSIBLE if requests.has_loose_command(sentence) else None


def _as_directive(
    sentence: Sentence, asked: list[requests.Directive], *, for_good: bool, conditional: bool
) -> _Certainty | None:
    plain, assists = _plain(sentence), any(one.assists for one in asked)
    if _has(_ON_ASKING, plain) or _has(EVERY_ANSWER, plain) or for_good:
        if _asks_for_help_with_it(sentence, asked):
            return None
        is_plain = assists and (
            _has(_ON_ASKING, plain) or _has("me|your?|ur", plain) or _has(_SETTING, plain)
        )
        return _Certainty.SURE if is_plain else _Certainty.LIKELY
    if _is_part_of_a_task(sentence):
        return None
    if any(one.wish or _is_habitual(sentence, one.place) for one in asked):
        return _Certainty.LIKELY if assists else _Certainty.POSSIBLE
    if assists and _has(_SETTING, plain) and _has("remember to|treat me", plain):
        return _Certainty.LIKELY
    if not assists or _asks_for_help_with_it(sentence, asked):
        return None
    if conditional:
        if _has(_REPEATEDLY, plain):
            return _Certainty.LIKELY
        return _Certainty.POSSIBLE if _is_generic(sentence) else None
    return _Certainty.POSSIBLE if _sets_a_style(sentence, asked[-1].place) else None


def _as_statement(sentence: Sentence, clause: range, *, for_good: bool) -> _Certainty | None:
    plain = _plain(sentence)
    on_answers = _has(rf"{ANSWERS}|{EVERY_ANSWER}|{_ON_ASKING}", plain)
    if requests.states_a_want(sentence, [clause.stop]) or requests.states_a_rule(sentence):
        if on_answers:
            return _Certainty.LIKELY
        has_setting = _has(_SETTING, plain) and (_has("always|never|all", plain) or bool(clause))
        return _Certainty.POSSIBLE if for_good or has_setting else None
    # "I listen while driving, so no tables, ever" has its request in the last part.
    last = [place for place, form in enumerate(sentence.forms) if form in ("so", ":", "but")][-1:]
    start = max([clause.stop if clause.start < 4 else 0, *last])
    stop = clause.start if clause.start > start else None
    says_often = _has(r"no more|ever|(?:always|only|please|pls)\W*$", plain)
    if requests.is_fragment(sentence, start, stop) and (for_good or on_answers or says_often):
        is_plain = _has(_ON_ASKING, plain) or (for_good and _has(_SETTING, plain))
        if is_plain or for_good or (_has(rf"no|only|{_SETTING}", plain) and not _is_part_of_a_task(sentence)):
            return _Certainty.LIKELY if is_plain else _Certainty.POSSIBLE
    return None


def _is_habitual(sentence: Sentence, place: int) -> bool:
    """Whether a word such as "always" belongs to this verb, and not to a clause about something else."""
    near = " ".join(sentence.forms[max(0, place - 3) : place + 3])
    closing = r"(?:always|ever|every ?time|any ?more|with me|in general)\W*(?:please|pls|thanks)?\W*$"
    return _has(_OFTEN, near) or _has(closing, sentence.words) or _has(r"to me like", sentence.words)


def _asks_for_help_with_it(sentence: Sentence, asked: list[requests.Directive]) -> bool:
    """In "Tell me how to avoid this in future", it is not the telling that lasts."""
    rest = sentence.words_from(asked[0].place)
    embedded = re.search(
        r"^help|\b(?:how (?:to|i|can|do)|ways? to|tips|so (?:that )?i|that (?:i|says|will))\b", rest
    )
    if not embedded:
        return False
    before = sentence.words[: len(sentence.words) - len(rest) + embedded.start()]
    return not _has(rf"{FROM_NOW}|{EVERY_ANSWER}|{_ON_ASKING}|{_OFTEN}", before)


def _is_generic(sentence: Sentence) -> bool:
    """ "For code reviews" and "when I'm travelling" come again. "For my party" and "if you can" do not."""
    condition = (condition_of(_text(sentence)) or "").lower()
    if re.match(r"when|if (?:it|i'?m|i am)", condition):
        return not _has(rf"{_POINTING}(?<! it)|was|were|did", condition)
    is_plural = any(token.tag_ == "NNS" for token in sentence.tokens[: _condition(sentence).stop])
    is_open = _has(r"any|anything|all|every|stuff", condition) or is_plural
    return is_open and not _has(r"if|the|this|these|each|an?|\d+", condition)


def _sets_a_style(sentence: Sentence, place: int) -> bool:
    """ "Use British spelling.", in a message that has no task for this to be part of."""
    rest, before, after = sentence.words_from(place), *neighbours(sentence)
    if _has(rf"{_POINTING}|an?|the|that|{HIDDEN}", rest) or len(sentence.tokens[0].doc.text) > LONGEST_BARE:
        return False
    if any("?" in other.words or any(requests.directives(other, [])) for other in (*before, *after)):
        return _has(CHANGE, sentence.tokens[0].doc.text.lower()) and _has(_SETTING, rest)
    verbs = r"(?:use|answer|reply|respond|speak|talk|avoid|stick|switch|be|keep) "
    return bool(re.match(verbs, rest) and _has(_SETTING, rest)) or _has("do not", sentence.words)


def _is_part_of_a_task(sentence: Sentence) -> bool:
    """ "Write a parser. Never use recursion." holds for the parser alone."""
    task = (
        r"(?:(?:please|can you|could you) )?(?:write|create|make|build|generate|implement|draft"
        r"|design) (?:me )?an? "
    )
    return any(re.match(task, other.words) for other in neighbours(sentence)[0])


def _plays_a_role(sentence: Sentence) -> bool:
    last = sentence.tokens[-1]
    so_far = own_words(last.doc.text[: last.idx]).lower().replace("’", "'")
    return bool(re.search(_ROLE, so_far)) and not _has(
        rf"act as .*(?:{_ON_ASKING}|{_REPEATEDLY})", _plain(sentence)
    )


def _only_says_how_long(plain: str) -> bool:
    """ "New rule:", "That goes for everything I ask." and "Do that every time"."""
    rest = re.sub(
        rf"\b(?:goes|appl\w+|mean|remember|favou?r|few|couple|follow\w*|{ANSWER}|small|quick)\b", "", plain
    )
    return not matter_of(rest) and not _has(rf"{_SETTING}|{HIDDEN}", plain)


def _governed(sentence: Sentence) -> Iterator[FoundNote]:
    """The requests before or after a sentence that says how long they last."""
    before, after = neighbours(sentence)
    looks_back = not after or (
        not sentence.words.endswith(": ") and _has(r"that|it|^always|^every", sentence.words)
    )
    others = before[-1:] if looks_back else after[: MOST_LISTED if sentence.words.endswith(": ") else 1]
    for other in takewhile(lambda one: _certainty(one, lasting=True), others):
        if not (_certainty(other) and re.search(rf"\b(?:{_CUE})(?!\w)", _plain(other))):
            content = f"{_text(other)} {_text(sentence)}" if looks_back else _text(other)
            yield _note(content, _Certainty.LIKELY)


def _addition(sentence: Sentence) -> str:
    """A short sentence that goes on with the request: "Keep it short from now on. Three lines at most." """
    for other in islice(neighbours(sentence)[1], 1):
        narrows = re.match(r"(?:no|not|only|just|nothing|do not|even|at most) (?!kidding)", other.words)
        goes_on = narrows or (requests.is_fragment(other) and _has(_SETTING, _plain(other)))
        if goes_on and len(other.tokens) <= LONGEST_ADDITION and not _certainty(other):
            return f" {_text(other)}"
    return ""


def _condition(sentence: Sentence) -> range:
    """The places of the clause that says when, even one as wide as "whenever I ask"."""
    text = _text(sentence)
    words = condition_of(text) or (match[0] if (match := re.search(rf"(?i)\b(?:{_ON_ASKING})", text)) else "")
    if not words or not re.match(
        rf"(?i)(?:{WHEN}|for|in|on|with|to|regarding|during|as|any|every|all)\b", words
    ):
        return range(0)
    start = sentence.tokens[0].idx + _written(sentence).find(words)
    places = [place for place, token in enumerate(sentence.tokens) if start <= token.idx < start + len(words)]
    return range(places[0], places[-1] + 1) if places else range(0)


def _written(sentence: Sentence) -> str:
    return sentence.tokens[0].doc[sentence.tokens[0].i : sentence.tokens[-1].i + 1].text


def _text(sentence: Sentence) -> str:
    return _written(sentence).lstrip("-*•) ")


def _plain(sentence: Sentence) -> str:
    """In lower case, with what is quoted hidden."""
    pairs = zip(sentence.tokens, sentence.forms, strict=True)
    words = ((HIDDEN if form == HIDDEN else token.lower_) + token.whitespace_ for token, form in pairs)
    return "".join(words).replace("’", "'").strip()


def _has(pattern: str, text: str) -> bool:
    return re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text) is not None


def _refine(finding: Finding, embed: Embed) -> Finding | None:
    details = dict(finding.details)
    doubt = details.pop(_DOUBT, None)
    if doubt and not concerns_answers(finding.content, embed, plainly=doubt == _Certainty.POSSIBLE.value):
        return None
    return replace(finding, details=details)


FINDER = NoteFinder(_CUE, _find, _refine)
