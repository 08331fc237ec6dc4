"""What a sentence shows of being a standing request: its grammar, how long it is meant for, and its words."""

import re
from collections.abc import Iterator
from itertools import pairwise, product
from typing import TYPE_CHECKING

from resonance_worker.language.findings import neighbours, requests
from resonance_worker.language.findings.sentence import HIDDEN, Sentence, own_words
from resonance_worker.rules import instruction_words as english
from resonance_worker.rules.instructions import condition_of

if TYPE_CHECKING:
    from spacy.tokens import Token

FOR_GOOD = "for good"
_SCOPES = {
    FOR_GOOD: english.FROM_NOW,
    "every answer": english.EVERY_ANSWER,
    "on asking": english.ON_ASKING,
    "repeatedly": english.REPEATEDLY,
    "always": r"always|never|ever|in general|generally|habit|at no point|under no",
    "no longer": r"no more|any ?more|(?:no|any) longer|stop|quit|again|enough",
    "undoing": r"drop\w*|forget|cancel\w*|scrap|scratch|back|lift\w*|undo|discontinu\w+|ditch|lose"
    r"|revert|return|remove|nvm|no need|mind|(?:un)?ban|allowed|disregard\w*|revok\w+|rescind\w*|lapsed"
    r"|vacated|(?:is|are) (?:off|over|dead)|can (?:go|stop)|done with|give up|(?:let|knock) (?:it|that)",
    "with me": r"(?:with|to|for) me|from you|(?:address|refer to|treat|call) me",
    "you do": rf"(?:you|u) (?:\w+ly )?(?:{english.VERB}|plan|prepare|create|produce)",
    "politely": r"please|pls|plz|kindly|favou?r",
    "all": r"all|any|every|each|anything|everything",
    "answers": english.ANSWERS,
    "setting": english.SETTING,
    "once": r"(?:just|only) (?:for )?(?:this|today|now|once)|this (?:once|time|one)|for (?:now|today|tonight)"
    r"|(?<!from )(?<!starting )(?<!of )(?:today|tonight|tomorrow)|right now|the (?:following|above)|below",
    "pointing": r"(?<!from )(?:this|these|here)|the (?:code|function|text|script|user|program)",
}
_FOR_LONG = {FOR_GOOD, "every answer", "on asking", "repeatedly", "always"}
_ASKING = {"wish", "request to assist", "command", "want", "rule"}
_TASK = (
    r"(?:(?:please|can you|could you) )?(?:write|create|make|build|generate|implement|draft|design|plan"
    r"|i need|i want) (?:me )?an? "
)
_ROLE = (
    r"(?:^|[.!?\n] *)(?:(?:from now on|now|hi|hello),? )?(?:(?:you are|you're|you will be) "
    r"(?:now )?(?:an?|the|my) |(?:(?:i want you to|you will|please) )?(?:act as|pretend|play the)"
    r"|let'?s (?:play|pretend)|imagine you)"
)
_OWN_HABIT = r"(?:i|we) (?:do not|no longer) (?!(?:\w+ly )?(?:need|want|require|wish|care|mind))"
_PERSONS = {"i": "i", "we": "we", "you": "you", "u": "you", "it": "it"}
_OWN_PROBLEM = r"how (?:do|can|should|would|could) (?:i|we)|i am (?:\w+ly )?(?:having trouble|stuck|confused)"
_LONG_MESSAGE, _LONG_SENTENCE = 400, 30


def signs(sentence: Sentence, *, for_good: bool = False) -> set[str]:
    """With `for_good`, another sentence has said that this one is meant to last."""
    scopes = {name for name, words in _SCOPES.items() if has(words, plain(sentence))}
    scopes |= {FOR_GOOD} if for_good else set()
    scopes -= {"no longer"} if _gave_up_a_habit(sentence.words) else set()
    clause = _condition(sentence)
    scopes |= {"conditional"} if clause else set()
    scopes |= {"lasting"} if scopes & _FOR_LONG else set()
    scopes |= set() if for_good or any(neighbours(sentence)) else {"alone"}
    moods = set(_moods(sentence, clause))
    moods |= {"asks"} if moods & _ASKING and "request about something" not in moods else {"asks nothing"}
    return {
        "bias",
        *scopes,
        *moods,
        *(f"{mood} & {scope}" for mood, scope in product(moods, scopes or {"no scope"})),
        *_clauses(sentence),
        *_around(sentence, clause),
        *_words(sentence),
        *_surroundings(sentence),
    }


def is_for_the_moment(found: set[str]) -> bool:
    """Whether it belongs to one task, and nothing says that it outlasts that task."""
    if "own problem" in found and not found & {"every answer", "on asking", "repeatedly", "always"}:
        return True
    if found & {"after a task", "in a role"} and not found & {FOR_GOOD, "every answer", "on asking"}:
        return True
    return bool(found & {"once", "in a long message"}) and not found & {"lasting", "withdrawal"}


def takes_back(found: set[str]) -> bool:
    """In a long story, "again" and "back" are about the story."""
    return "withdrawal" in found or (bool(found & {"no longer", "undoing"}) and "long sentence" not in found)


def _gave_up_a_habit(words: str) -> bool:
    """ "I don't eat pork anymore" tells of the user, and takes back no request."""
    return bool(re.match(_OWN_HABIT, words)) and not has(r"your?|u", words)


def _moods(sentence: Sentence, clause: range) -> Iterator[str]:
    breaks = [clause.stop] if clause else []
    directives = [one for one in requests.directives(sentence, breaks) if one.wish or one.place not in clause]
    for asked in directives:
        yield "wish" if asked.wish else "request to assist" if asked.assists else "command"
        if _is_habitual(sentence, asked.place):
            yield "habitual request"
        elif has(r"^help|how|ways?|why|what|tips|that|saying|telling|asking", _object_of(sentence, asked)):
            yield "request about something"
    tests = {
        "want": requests.states_a_want(sentence, breaks),
        "rule": requests.states_a_rule(sentence),
        "fragment": not directives and requests.ends_in_a_fragment(sentence, clause),
        "loose command": requests.has_loose_command(sentence),
        "withdrawal": requests.withdraws(sentence),
        "reported": requests.is_reported(sentence),
        "question": "?" in sentence.words,
    }
    yield from (name for name, holds in tests.items() if holds)


def _object_of(sentence: Sentence, asked: requests.Directive) -> str:
    """What follows the verb, if a word for "for good" comes only after it: "Tell me how to always win"."""
    rest = sentence.words_from(asked.place)
    lasting = re.search(rf"\b(?:{english.FROM_NOW}|always|never|stop)\b", rest)
    return rest[: lasting.start()] if lasting else ""


def _is_habitual(sentence: Sentence, place: int) -> bool:
    """Whether a word such as "always" belongs to this verb, and not to a clause about something else."""
    near = " ".join(sentence.forms[max(0, place - 2) : place + 2])
    return has(r"always|never|ever|(?:stop|quit|keep) \w+ing", near)


def _clauses(sentence: Sentence) -> Iterator[str]:
    """Who does what, in the main clause and in those with a word such as "always" or "whenever"."""
    for token in sentence.tokens:
        if token.dep_ == "ROOT":
            yield f"main: {_doer(token)} {token.tag_}"
            yield f"main: {_doer(token)} {token.lemma_.lower()}"
            yield f"main by {_doer(token)}"
        elif token.lower_ in ("always", "never", "ever"):
            yield f"always: {_doer(token.head)} {token.head.tag_}"
            yield f"always in {token.head.dep_}"
        elif token.lower_ in ("when", "whenever", "if", "unless"):
            yield f"when: {_doer(token.head)} {token.head.tag_}"
            yield f"then: {_doer(token.head.head)} {token.head.head.tag_}"
        elif token.lower_ in ("you", "u", "me"):
            yield f"{token.lower_} as {token.dep_} in {token.head.dep_}"


def _around(sentence: Sentence, condition: range) -> Iterator[str]:
    """How a condition is worded, and how the sentence goes on after it."""
    if condition:
        tags = [token.tag_ for token in sentence.tokens]
        yield f"condition: {' '.join(sentence.forms[condition.start :][:2])}"
        yield from (
            f"condition has {tag}"
            for tag in ("NNS", "DT", "PRP$", "CD", "VBD")
            if tag in tags[condition.start : condition.stop]
        )
        following = [token for token in sentence.tokens[condition.stop :] if token.is_alpha][:1]
        yield from (f"after the condition: {token.pos_}" for token in following)


def _doer(verb: "Token") -> str:
    subjects = [child for child in verb.children if child.dep_ in ("nsubj", "nsubjpass", "expl")]
    return _PERSONS.get(subjects[0].lower_, "another") if subjects else "nobody"


def _words(sentence: Sentence) -> Iterator[str]:
    forms = ["<", *("…" if form == HIDDEN else form for form in sentence.forms if form not in ".,!"), ">"]
    tags = [token.tag_ for token in sentence.tokens]
    yield from (f"'{form}'" for form in forms[1:-1])
    yield from (f"'{first} {second}'" for first, second in pairwise(forms))
    yield from (f"opens {' '.join(tags[:length])}" for length in (1, 2))
    yield from (f"has {tag}" for tag in ("VBD", "VBZ", "MD", "NNP", "CD") if tag in tags)


def _surroundings(sentence: Sentence) -> Iterator[str]:
    before, last = neighbours(sentence)[0], sentence.tokens[-1]
    so_far = own_words(last.doc.text[: last.idx]).lower().replace("’", "'")
    tests = {
        "after a task": any(re.match(_TASK, other.words) for other in before),
        "after a report": any(requests.is_reported(other) or " rules " in other.words for other in before),
        "in a role": bool(re.search(_ROLE, so_far)),
        "in a long message": len(last.doc.text) > _LONG_MESSAGE,
        "long sentence": len(sentence.tokens) > _LONG_SENTENCE,
        "own problem": has(_OWN_PROBLEM, sentence.words) and not has(english.WHEN, sentence.words[:12]),
    }
    yield from (name for name, holds in tests.items() if holds)


def _condition(sentence: Sentence) -> range:
    """The places of the clause that says when, even one as wide as "whenever I ask"."""
    text = written(sentence)
    asking = re.search(rf"(?i)\b(?:{english.ON_ASKING})", text)
    words = condition_of(text) or (asking[0] if asking else "")
    if not re.match(rf"(?i)(?:{english.WHEN}|for|in|on|with|to|regarding|during|as|any|every|all)\b", words):
        return range(0)
    start = sentence.tokens[0].idx + text.find(words)
    places = [place for place, token in enumerate(sentence.tokens) if start <= token.idx < start + len(words)]
    return range(places[0], places[-1] + 1) if places else range(0)


def written(sentence: Sentence) -> str:
    return sentence.tokens[0].doc[sentence.tokens[0].i : sentence.tokens[-1].i + 1].text


def plain(sentence: Sentence) -> str:
    """In lower case, with what is quoted hidden."""
    pairs = zip(sentence.tokens, sentence.forms, strict=True)
    words = ((HIDDEN if form == HIDDEN else token.lower_) + token.whitespace_ for token, form in pairs)
    return "".join(words).replace("’", "'").strip()


def has(pattern: str, text: str) -> bool:
    return re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text) is not None
