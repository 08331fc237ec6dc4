"""Who the speaker says they are: name, home, work, allergies and the like."""

import re
from collections.abc import Callable, Iterator

from resonance_worker.language.findings.phrases import listed
from resonance_worker.language.findings.sentence import ADVERB, Sentence

Reader = Callable[[Sentence, int], list[str]]

_ALSO = rf"(?:{ADVERB} ){{0,3}}"
_NOT = rf"{_ALSO}(?P<ended>(?:do not|not|no longer) )?{_ALSO}"
_I = r"(?:i|(?P<joined>and|but)(?! i\b))"
_AM = rf"{_I} {_ALSO}am {_NOT}"
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_CALENDAR = rf"(?:{_MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_PARTICLES = ("de", "del", "da", "do", "van", "von", "of", "upon", "am", "la", "le", "al", "-", "&", "'s")
_DIETS = r"vegetarian|vegan|pescatarian|pescetarian|(?:gluten|dairy|lactose) (?:- )?(?:free|intolerant)"
_OCCUPATIONS = (
    r"engineer|developer|programmer|designer|manager|teacher|professor|lecturer|tutor|student|nurse|doctor|surgeon"
    r"|physician|dentist|pharmacist|therapist|lawyer|attorney|accountant|analyst|architect|consultant|scientist"
    r"|researcher|journalist|editor|translator|librarian|chef|electrician|plumber|carpenter|mechanic|pilot|farmer"
    r"|firefighter|paramedic|officer|veterinarian|vet|specialist|technician|administrator|assistant|director"
    r"|freelancer|entrepreneur|barista|cashier|receptionist|midwife|\w+ologist|economist|recruiter|marketer"
)
_NO_PLACE = (
    r"(?:fear|hope|denial|peace|pain|poverty|town|bed|chaos|silence|luxury|harmony|shame|debt|home|night)\b"
)


def _proper_name(sentence: Sentence, start: int) -> list[str]:
    """A run of capitalised words. Those who type no capitals get one word, or a run of proper nouns."""
    tokens, forms = sentence.tokens, sentence.forms
    article = forms[start : start + 1] == ["the"]
    end = first = start + article
    while end < len(tokens) and _is_name_part(sentence, end, first=end == first):
        end += 1
    while end > first and forms[end - 1] in _PARTICLES[:-1]:
        end -= 1
    is_modifier = (
        end < len(tokens) and end > first and tokens[end - 1].dep_ in ("compound", "amod", "case", "nmod")
    )
    if (
        end == first
        or re.match(rf"{_CALENDAR} (?![a-z])", sentence.words_from(first))
        or (is_modifier and tokens[end].pos_ == "NOUN" and forms[end] not in ("area", "region"))
    ):
        return []
    name = sentence.text(range(first, end))
    return [("the " if article else "") + (name.title() if name.islower() else name)]


def _is_name_part(sentence: Sentence, place: int, *, first: bool) -> bool:
    token, form = sentence.tokens[place], sentence.forms[place]
    if form != token.lower_.replace("’", "'") or form == "i":
        return False
    if token.text[0].isupper() or (not first and form in _PARTICLES):
        return True
    if not all(
        other.text.islower() or not other.is_alpha or other.text == "I" for other in sentence.tokens[1:]
    ):
        return False
    typed_small = sentence.tokens[0].text.islower() and sentence.forms[place - 1] != "the"
    fits = token.pos_ == "PROPN" or (first and typed_small and token.pos_ == "NOUN")
    return fits and not token.is_stop and not re.match(_NO_PLACE, form)


def _person(sentence: Sentence, start: int) -> list[str]:
    return [name for name in _proper_name(sentence, start) if not name.startswith("the ")]


def _introduced(sentence: Sentence, start: int) -> list[str]:
    """After a greeting, "I'm Ana" gives a name, and "I'm Italian" does not."""
    is_name = start < len(sentence.tokens) and sentence.tokens[start].pos_ == "PROPN"
    return _person(sentence, start) if is_name and sentence.tokens[start].is_title else []


def _things(sentence: Sentence, start: int) -> list[str]:
    phrases = [phrase.places for phrase in listed(sentence, start + (sentence.forms[start:][:1] == ["both"]))]
    plain = [p for p in phrases if len(p) <= 5 and not any(sentence.tokens[i].pos_ == "PRON" for i in p)]
    return [sentence.text(places) for places in plain if sentence.forms[places[0]] not in ("this", "that")]


def _languages(sentence: Sentence, start: int) -> list[str]:
    names = (thing.removeprefix("fluent ") for thing in _things(sentence, start))
    return [name for name in names if name.istitle() and len(name.split()) <= 2]


def _job(sentence: Sentence, start: int) -> list[str]:
    match = re.match(
        r"an? (?:(?!(?:at|in|for|with|on|and|but|who|from|of|so|because|now) )[\w-]+ ){1,5}",
        sentence.words_from(start),
    )
    places = list(range(start, start + match[0].count(" "))) if match else []
    while places and sentence.tokens[places[-1]].pos_ not in ("NOUN", "PROPN"):
        places.pop()
    return [sentence.text(places)] if places else []


def _known_job(sentence: Sentence, start: int) -> list[str]:
    """Only an occupation will do after "I'm a", which also starts "I'm a bit tired"."""
    modifier = (
        r"(?!(?:bit|little|former|retired|aspiring|future|good|bad|terrible|great|better|lot|\w+ing) )[\w-]+ "
    )
    match = re.match(
        rf"an? (?:{modifier}|(?:marketing|engineering|nursing|learning) ){{0,4}}?(?:{_OCCUPATIONS}) (?!'s|-)",
        sentence.words_from(start),
    )
    end = start + match[0].count(" ") if match else start
    is_modifier = end < len(sentence.tokens) and sentence.tokens[end - 1].dep_ == "compound"
    return [sentence.text(range(start, end))] if match and not is_modifier else []


def _matching(pattern: str) -> Reader:
    """A reader for values that the first group of a pattern gives."""

    def read(sentence: Sentence, start: int) -> list[str]:
        match = re.match(pattern, sentence.words_from(start))
        return [sentence.text(range(start, start + match[1].count(" ")))] if match else []

    return read


def _diet(sentence: Sentence, start: int) -> list[str]:
    match = re.match(rf"(?:an? )?(?:strict )?({_DIETS}) (?!chef|cook|blogger|-)", sentence.words_from(start))
    return [re.sub(r" (?:- )?(?:free|intolerant)", "-free", match[1])] if match else []


_DAY = r"\d\d?(?:st|nd|rd|th)?"
_RULES: tuple[tuple[str, str, Reader], ...] = (
    ("name", r"(?:my (?:full |first )?name (?:is|'s)|(?:you can |just )?call me|i go by) ", _person),
    ("name", r"(?:hi|hello|hey)(?: there)? (?:, )?i am ", _introduced),
    (
        "home",
        rf"(?:{_I}|we) {_NOT}(?:live|(?:am|are) {_ALSO}(?:living|based)|have been living) in ",
        _proper_name,
    ),
    (
        "home",
        rf"(?:{_I}|we) (?:have )?{_ALSO}(?:moved|relocated) (?:back |house )?(?:from (?:\w+ ){{1,3}})?to ",
        _proper_name,
    ),
    ("origin", rf"(?:{_AM}|i {_ALSO}come {_ALSO})from ", _proper_name),
    (
        "work",
        rf"{_I} {_NOT}(?:work|am {_ALSO}working|(?:have )?{_ALSO}started (?:working|a new job)) (?:as an? (?:\w+ ){{1,4}})?(?:at|for) ",
        _proper_name,
    ),
    ("work", rf"{_AM}an? (?:\w+ ){{0,3}}(?:{_OCCUPATIONS}) at ", _proper_name),
    ("occupation", rf"{_I} {_NOT}(?:work|am {_ALSO}working) (?:at (?:\w+ ){{1,3}})?as ", _job),
    ("occupation", _AM, _known_job),
    ("age", rf"i am {_ALSO}(?:an? )?", _matching(r"(\d\d? )(?:- )?years? (?:- )?old ")),
    (
        "age",
        rf"i (?:have )?{_ALSO}turned ",
        _matching(r"([1-9]\d )(?:[.!,]|$|last|this|today|yesterday|and|years)"),
    ),
    (
        "birthday",
        r"my birthday (?:is|'s) (?:on )?(?:the )?",
        _matching(rf"((?:{_MONTH}) {_DAY} |{_DAY} (?:of )?(?:{_MONTH}) )"),
    ),
    ("diet", _AM, _diet),
    ("allergies", rf"(?:{_AM}|i am (?:\w+ ){{1,2}}(?:and|but) {_ALSO})allergic to ", _things),
    ("allergies", rf"{_I} {_NOT}have (?:an? )?(?:\w+ )?allerg(?:y|ies) to ", _things),
    (
        "allergies",
        rf"{_I} {_NOT}have (?:an? )?(?:severe |mild |bad |serious )?",
        _matching(
            r"((?:(?!an? |no |some |food |severe |bad |seasonal |many |any )\w+ ){1,2})allergy (?!test|appointment|shot|to)"
        ),
    ),
    ("languages", rf"{_I} {_NOT}(?:can )?speak ", _languages),
)


def profile(sentence: Sentence) -> Iterator[tuple[str, dict[str, str]]]:
    """Each field with its details, in the order said."""
    found = [
        (
            match.start(),
            field,
            {"value": value} | ({"ended": "yes"} if match.groupdict().get("ended") else {}),
        )
        for field, pattern, read in _RULES
        for match in re.finditer(rf"(?<!\S){pattern}", sentence.words)
        if _is_speakers(sentence, match) and not _is_over(field, sentence.words[match.end() :])
        for value in read(sentence, sentence.place(match.end()))
    ]
    return ((field, details) for _, field, details in sorted(found, key=lambda entry: entry[0]))


def _is_speakers(sentence: Sentence, match: re.Match[str]) -> bool:
    """A verb after "and" has the subject of the clause before, which must be a plain statement of "I"."""
    if not match.groupdict().get("joined"):
        return sentence.asserts(match)
    before = sentence.words[: match.start()]
    earlier = re.search(
        r"\bi (?:am|live|work|have|come|love|like|speak|(?:\w+ )?moved) (?:(?!(?:to|who|that|\w+ing) )\S+ |to ){1,8}$",
        before,
    )
    return (
        earlier is not None
        and sentence.asserts(earlier)
        and not re.search(r"\bto (?:go|be|get|move|try|find)\b", earlier[0])
    )


def _is_over(field: str, rest: str) -> bool:
    """True for a move that was for a visit, or in a past that may since have ended."""
    passing = r"\b(?:for (?:a|the|two|three|\d+) (?:few )?(?:day|week|month|summer|semester|year)|as a (?:kid|child)|when i was|but (?:then |later )?(?:left|moved|came))"
    return field == "home" and bool(re.search(passing, rest))
