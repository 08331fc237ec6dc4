"""The grammar of a request: whether a sentence tells the assistant to do something, or to stop."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from resonance_worker.language.findings.sentence import Sentence
from resonance_worker.rules.instruction_words import ANSWER, ANSWERS, ASSISTING, FROM_NOW

if TYPE_CHECKING:
    from spacy.tokens import Token

# Patterns here are for `Sentence.words`, where "I'd" is "i 'd" and "don't" is "do not".
_VERBS = frozenset(ASSISTING.split())
_YOU = r"(?:you|u|ya)"
_FILLER = (
    r"(?:please|pls|plz|kindly|just|only|also|then|now|so|ok|okay|oh|hey|btw|and|but|yeah|lol|nah|no"
    r"|\w+ly(?<!reply)"
    r"(?<!supply)|always|never|ever|do not|not|do(?! (?:it|not|this|that|all|the|every\w*|my|i|you|u|we) )"
    r"|(?:try|remember|forget|make sure|be sure|feel free|continue) (?:to|and|you|not to)"
    r"|let 's|lets|real talk|[^\w\s])"
)
_LEAD = rf"(?:{_FILLER} ){{0,6}}"
_WOULD = r"(?:'d|d|would|should)"
_WISH = (
    rf"i (?:{_WOULD} )?(?:\w+ly |much |do |always |never |do not (?:ever )?)?(?:prefer|rather|like|love"
    r"|want|need"
    r"|appreciate|expect|ask|be \w+|hate|wish)(?: it| for)?(?: if| that| when)?"
    rf"|(?:it|that) (?:{_WOULD} |will )?(?:\w+ly )?(?:helps?(?: me)?(?: a lot)?"
    rf"|(?:be|'s|is) (?:\w+ ){{0,2}}\w+) (?:if|when|that)"
)
_ADDRESSED = (
    rf"(?:(?:can|could|would|will) (?:{_YOU}|we) (?:mind )?"
    rf"|{_YOU} (?:should|must|can|may|could|shall|will|'ll"
    r"|(?:do not )?(?:are|need|have|ought) (?:never )?to|gotta) "
    rf"|(?:{_WISH}) {_YOU} (?:to |would |could |'d |did )?|no need to )"
)
_WANTED = (
    rf"(?<!\S)i (?:{_WOULD} )?(?:\w+ly |much |always |never |only |do not (?:ever )?)?"
    r"(?:prefer|like|want|need|expect|rather (?:have|get|see|read)|hate) (?!to (?!see|get|have|be|read"
    r"|hear|rec))"
)
_OBLIGED = r"(?<!\S)(?:should|must|(?:needs?|ha(?:ve|s)|is|are) to) "
_REPORTED = (
    r"\b(?:says?|said|saying|tells?|telling|told|taught|teach(?:es)?|reads|texted|wrote|writes|yell\w*"
    r"|insists?"
    r"|advi[sc]e[sd]?|motto|mantra|slogan|proverb|policy|tip|lesson|learn(?:ed|t)|warn(?:s|ed)|reminds|asked"
    r"|to (?:my)?self|(?<!my )(?<!'s )(?:rule|philosophy) (?:is|was|of)|pretend|imagine|suppose)\b"
)
_TO_THE_ASSISTANT = rf"\b(?:(?:if|when\w*|time|unless|until|as|like|what|know) i (?:\w+ )?\w+|\w+ {_YOU})\b"
_COURTESY = (
    r"(?:let me know|keep (?:me (?:posted|updated|in the loop)|up|it up|going|at|on|\w+ing)|thank|feel free"
    r"|hesitate|worry|give (?:up|it a|me a (?:call|shout|ring))|stay (?:strong|safe|\w+ed)|take care|hit me"
    r"|reach out|call me (?:back|when|if|at|on|any)|remind me (?:to|at|on|tomorrow)(?!.* (?:we|you|i ask) )"
    r"|mind|been|got|had|heard|thought)\b"
)
_GIVEN_UP = (
    r"(?:stop|quit|drop|skip|lose|ditch|dispense|forget|cut|scrap|lay off|leave o\w+|ease|knock|retire)"
)
_WITHDRAWAL = (
    rf"{_YOU} (?:can|may) (?:\w+ly |now |just )?{_GIVEN_UP}|(?:it 's|it is) (?:ok|okay|fine) to stop"
    r"|feel free to (?:stop|drop)|(?:forget|ignore|disregard|scrap|scratch|cancel|never ?mind|undo"
    r"|remove|delete)"
    r" (?:about )?(?:what(?:ever)? i|(?:\S+ ){1,7}?(?:rules?|requests?|instructions?|thing|i (?:said"
    r"|asked|told)) )"
    r"|(?:drop|scrap|ditch|lose|nix|axe|cut out|lay off|never ?mind|forget(?: about)?) (?:the|those|all) "
    r"|enough (?!to|for|about|said|is)\w|(?:stop|quit|done) with the|(?:go|switch|revert) back to"
    r"|back to normal"
    r"|i (?:take (?:\w+ )?back|withdraw|retract|rescind)"
    r"|(?:\S+ ){1,7}(?:thing|bit|rule) (?:got|is getting) old"
    r"|(?:\S+ ){1,8}?(?:(?:may|can) (?:be (?:discontinued|dropped|stopped)|stop|go [.,!])|no longer applies"
    r"|(?:is|are) (?:no longer|not) (?:needed|necessary|required))"
    rf"|(?:{_YOU}|i) no longer (?:need|have to|want)|(?:{_YOU} )?(?:need not|do not bother)"
    rf"|(?:(?:{_YOU} |i )?do not (?:need|have to|want)|no need)(?= .*\b(?:any ?more|longer|now|more"
    r"|after all|keep)\b)"
)


class Directive(NamedTuple):
    """`place` is its verb's, and `assists` tells whether that is something done in an answer."""

    place: int
    assists: bool
    wish: bool = False


def directives(sentence: Sentence, breaks: list[int]) -> Iterator[Directive]:
    """Commands and polite requests. `breaks` are the places where a clause starts with no punctuation."""
    for start in _clause_starts(sentence, breaks):
        rest = sentence.words_from(start)
        match = re.match(rf"{_LEAD}(?:(?P<addressed>{_ADDRESSED}){_LEAD})?", rest)
        place = start + (match[0].count(" ") if match else 0)
        if not match or place >= len(sentence.tokens) or re.match(_COURTESY, sentence.words_from(place)):
            continue
        token, addressed = sentence.tokens[place], match["addressed"] or ""
        if addressed and token.pos_ not in ("VERB", "AUX") and not _assists(token):
            continue
        if addressed or _commands(sentence, place, lead=match[0]):
            yield Directive(
                place,
                _assists(token),
                wish=bool(re.match(r"i .*(?:prefer|rather)|i (?:like|hate)|.* (?:if|when) ", addressed)),
            )


def _assists(verb: "Token") -> bool:
    if verb.lower_ in ("stop", "quit") and verb.i + 1 < len(verb.doc):
        verb = verb.nbor()
    return verb.lower_ in _VERBS or verb.lemma_ in _VERBS or verb.lemma_ == "be"


def _commands(sentence: Sentence, place: int, *, lead: str) -> bool:
    token = sentence.tokens[place]
    if sentence.words.endswith("? ") and not re.search(
        r"\b(?:please|pls)\b|, (?:\S+ ){1,12}\? $", sentence.words
    ):
        return False
    if token.lower_ in _VERBS:
        # The tagger takes a verb that opens a terse message for a noun. A real noun has a verb to follow.
        following = sentence.tokens[place + 1 : place + 2]
        is_verb = token.pos_ == "VERB" or not any(one.tag_ in ("VBZ", "VBD", "MD") for one in following)
    else:
        is_verb = token.tag_ == "VB" or token.lower_ in ("stop", "quit", "gimme")
        is_verb |= token.tag_ == "VBP" and lead.endswith(("always ", "never "))
    shares_subject = token.dep_ == "conj" and any(
        child.dep_ == "nsubj" for verb in token.ancestors if verb.dep_ != "advcl" for child in verb.children
    )
    return is_verb and not (shares_subject and lead.startswith(("and", "but")) and "pl" not in lead)


def _clause_starts(sentence: Sentence, breaks: list[int]) -> list[int]:
    """Those that come before anything which makes the rest another's words."""
    own = re.sub(_TO_THE_ASSISTANT, lambda match: "_" * len(match[0]), sentence.words)
    reported = re.search(_REPORTED, own)
    last = sentence.place(reported.start()) if reported else len(sentence.tokens)
    marks = rf"(?<!\S)(?:[,;:(–—…]|--+|\.\.+|{FROM_NOW}) |(?<!\S)(?=(?:so|but|and|please|pls|plz|kindly) )"
    marks += r"|(?:remember|note|mind) that "
    starts = {0, *breaks, *(sentence.place(match.end()) for match in re.finditer(marks, sentence.words))}
    starts |= {place + 1 for place, token in enumerate(sentence.tokens) if token.text_with_ws == "- "}
    return sorted(start for start in starts if start <= last and start < len(sentence.tokens))


def states_a_want(sentence: Sentence, breaks: list[int]) -> bool:
    """ "I prefer short answers", where the thing wanted is not an act of the user's own."""
    starts = _clause_starts(sentence, breaks)
    return any(re.match(_LEAD + _WANTED, sentence.words_from(start)) for start in starts)


def states_a_rule(sentence: Sentence) -> bool:
    """ "Dates should be in ISO form", whose subject is no person and which is not reported speech."""
    match = re.search(_OBLIGED, sentence.words)
    if not match or "?" in sentence.words or re.search(_REPORTED, sentence.words[: match.start()]):
        return False
    place = sentence.place(match.start())
    subject, after = sentence.forms[max(0, place - 1)], sentence.words[match.end() :]
    is_passive = re.match(r"(?:always|never|be|default|include|come|have|use|end|start) ", after)
    is_made_by_you = re.search(rf"\b{_YOU} \w", sentence.words[: match.start()])
    is_person = subject in ("i", "we", "he", "she", "they", "it", "there")
    return not is_person and bool(
        is_passive or is_made_by_you or re.fullmatch(f"{ANSWER}|{ANSWERS}", subject)
    )


def is_fragment(sentence: Sentence, start: int = 0, end: int | None = None) -> bool:
    """Whether these tokens say something with no verb: "no tables", "metric units only"."""
    tokens = sentence.tokens[start:end]
    has_clause = any(
        token.tag_ in ("VBZ", "VBD", "VBP", "MD") or token.lower_ in ("i", "im", "we", "?")
        for token in tokens
    )
    return not has_clause and any(token.is_alpha for token in tokens)


def ends_in_a_fragment(sentence: Sentence, condition: range) -> bool:
    """ "I listen while driving, so no tables, ever" has its request in the last part."""
    last = [place for place, form in enumerate(sentence.forms) if form in ("so", ":", "but")][-1:]
    start = max([condition.stop if condition.start < 4 else 0, *last])
    return is_fragment(sentence, start, condition.start if condition.start > start else None)


def withdraws(sentence: Sentence) -> bool:
    """Whether a clause is worded as the taking back of a request."""
    lead = r"(?:(?:please|pls|just|also|now|so|ok|okay|oh|hey|btw|and|but|yeah|lol|nah|\w+ly|[^\w\s]) ){0,4}"
    clauses = (sentence.words_from(start) for start in _clause_starts(sentence, []))
    matches = (re.match(rf"{lead}(?:{_WITHDRAWAL})[^,;:–—]*", clause) for clause in clauses)
    return any(match and "?" not in match[0] for match in matches)


def is_reported(sentence: Sentence) -> bool:
    return re.search(_REPORTED, re.sub(_TO_THE_ASSISTANT, "", sentence.words)) is not None


def has_loose_command(sentence: Sentence) -> bool:
    """Whether an assistant's verb stands with no subject before it, or something is ruled out or obliged."""
    if re.search(rf"(?<!\S)(?:so no |{_YOU} never |\w+s should be |do it )", sentence.words):
        return True
    governs = ("i", "we", "he", "she", "they", "it", "to", "will", "'ll", "can", "would", "'d", "and", "not")
    for place, token in enumerate(sentence.tokens[:-1]):
        earlier = [one for one in sentence.tokens[:place] if one.pos_ != "ADV"][-1:]
        is_free = not any(
            one.lower_ in governs or one.pos_ in ("DET", "PRON", "ADP", "ADJ") for one in earlier
        )
        if token.lower_ in _VERBS and is_free and sentence.tokens[place + 1].pos_ in ("DET", "NOUN", "PRON"):
            return True
    return False
