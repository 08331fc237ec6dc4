"""Reading the value of a profile field. Each reader takes the place of the token where it would start."""

import re
from collections.abc import Callable

from resonance_worker.language.findings.phrases import listed
from resonance_worker.language.findings.sentence import MONTH, Sentence
from resonance_worker.language.findings.voice import HIDDEN

Reader = Callable[[Sentence, int], list[str]]

DIETS = r"vegetarian|vegan|pesc[ae]tarian|(?:gluten|dairy|lactose)[ -]+(?:free|intolerant)"
OCCUPATIONS = (
    r"engineer|developer|programmer|designer|manager|teacher|professor|lecturer|tutor|student|nurse|doctor"
    r"|surgeon|physician|dentist|pharmacist|therapist|lawyer|attorney|accountant|analyst|architect"
    r"|consultant|scientist|researcher|journalist|editor|translator|librarian|chef|electrician|plumber"
    r"|carpenter|mechanic|pilot|farmer|firefighter|paramedic|officer|veterinarian|specialist|technician"
    r"|administrator|assistant|director|freelancer|entrepreneur|barista|cashier|receptionist|midwife"
    r"|\w+ologist|economist|recruiter"
)

_PARTICLES = ("de", "del", "da", "do", "van", "von", "of", "upon", "la", "le", "al", "-", "&", "'s")
_NO_NAME = (
    rf"(?:(?:{MONTH}) \d|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|today|tonight|fear|hope|denial"
    r"|peace"
    r"|pain|poverty|town|bed|chaos|silence|luxury|harmony|shame|debt|home|night|step|chapter|level|plan"
    r"|version|trash|archive|drafts|spam|inbox|backlog|done|production|staging)"
)
_JOB_WORD = r"(?!(?:at|in|for|with|on|and|but|who|from|of|so|because|now|since) )[\w-]+ "
_QUALIFIER = (
    r"(?:(?!(?:bit|little|former|retired|future|good|bad|terrible|great|better|lot|not|an?|the|\w+ing) )"
    rf"{_JOB_WORD}|(?:marketing|engineering|nursing|learning) )"
)


def proper_name(sentence: Sentence, start: int) -> list[str]:
    """A run of capitalised words. From those who type no capitals, one noun or a run of proper nouns."""
    article = "the " if sentence.words_from(start).startswith("the ") else ""
    end = first = start + bool(article)
    while end < len(sentence.tokens) and _is_name_part(sentence, end, first=end == first):
        end += 1
    while end > first and sentence.forms[end - 1] in _PARTICLES[:-1]:
        end -= 1
    if end == first or re.match(rf"{_NO_NAME}\b", sentence.words_from(first)) or _modifies(sentence, end - 1):
        return []
    name = sentence.text(range(first, end))
    return [article + (name.title() if name.islower() else name)]


def person(sentence: Sentence, start: int) -> list[str]:
    return [name for name in proper_name(sentence, start) if not name.startswith("the ")]


def introduced(sentence: Sentence, start: int) -> list[str]:
    """After a greeting, "I'm Ana" gives a name, and "I'm Italian" does not."""
    is_name = any(token.pos_ == "PROPN" and token.is_title for token in sentence.tokens[start : start + 1])
    return person(sentence, start) if is_name else []


def things(sentence: Sentence, start: int) -> list[str]:
    phrases = listed(sentence, start + sentence.words_from(start).startswith("both "))
    short = [phrase.places for phrase in phrases if len(phrase.places) <= 5]
    named = [places for places in short if all(sentence.tokens[place].pos_ != "PRON" for place in places)]
    return [sentence.text(places) for places in named if sentence.forms[places[0]] not in ("this", "that")]


def languages(sentence: Sentence, start: int) -> list[str]:
    names = (thing.removeprefix("fluent ") for thing in things(sentence, start))
    return [name for name in names if name.istitle() and len(name.split()) <= 2]


def job(sentence: Sentence, start: int) -> list[str]:
    places = _matched(rf"(an? (?:{_JOB_WORD}){{1,5}})", sentence, start)
    while places and sentence.tokens[places[-1]].pos_ not in ("NOUN", "PROPN"):
        places.pop()
    return [sentence.text(places)] if places else []


def known_job(sentence: Sentence, start: int) -> list[str]:
    """Only a known occupation will do after "I'm a", which also starts "I'm a bit tired"."""
    places = _matched(rf"(an? (?:{_QUALIFIER}){{0,4}}(?:{OCCUPATIONS}) )(?!'s|-|of )", sentence, start)
    return [sentence.text(places)] if places and not _modifies(sentence, places[-1]) else []


def diet(sentence: Sentence, start: int) -> list[str]:
    match = re.match(rf"(?:an? )?(?:strict )?({DIETS}) (?!chef|cook|blogger|-)", sentence.words_from(start))
    return [re.sub(r"[ -]+(?:free|intolerant)", "-free", match[1])] if match else []


def matching(pattern: str) -> Reader:
    """A reader of whatever the pattern's first group holds."""

    def read(sentence: Sentence, start: int) -> list[str]:
        places = _matched(pattern, sentence, start)
        text = sentence.text(places)
        # A capital that only opens the sentence is not part of the value.
        return [text.lower() if start == 0 and text[1:].islower() else text] if places else []

    return read


def _matched(pattern: str, sentence: Sentence, start: int) -> list[int]:
    match = re.match(pattern, sentence.words_from(start))
    return list(range(start, start + match[1].count(" "))) if match else []


def _modifies(sentence: Sentence, place: int) -> bool:
    """True for the first word of "Victorian house" or "teacher trainee"."""
    if not re.match(r"\S+ (?!area|region|last|this|full|part)[a-z]", sentence.words_from(place)):
        return False
    is_modifier = sentence.tokens[place].dep_ in ("compound", "amod", "case", "nmod")
    return is_modifier and sentence.tokens[place + 1].pos_ == "NOUN"


def _is_name_part(sentence: Sentence, place: int, *, first: bool) -> bool:
    token, form = sentence.tokens[place], sentence.forms[place]
    if form in ("i", HIDDEN):
        return False
    if token.text[0].isupper() or (not first and form in _PARTICLES):
        return True
    if any(other.text != "I" and other.text != other.lower_ for other in sentence.tokens[1:]):
        return False
    types_small = sentence.tokens[0].is_lower and sentence.forms[place - 1] != "the"
    # After "to", the tagger takes an unknown word for a verb, but hardly any English verb ends like "porto".
    is_noun = token.pos_ == "NOUN" or (token.pos_ == "VERB" and len(form) > 3 and form[-1] in "aiou")
    return not token.is_stop and (token.pos_ == "PROPN" or (first and types_small and is_noun))
