"""Who the speaker says they are: name, home, work, allergies and the like."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import FoundNote, NoteFinder
from resonance_worker.language.findings.meanings import named_in, sort_of
from resonance_worker.language.findings.phrases import listed
from resonance_worker.language.findings.sentence import (
    ADVERB,
    CUE_I,
    CUE_I_AM,
    HIDDEN,
    LATELY,
    MONTH,
    Sentence,
)
from resonance_worker.rules.records import Finding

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

_BY_MOVING = "by moving"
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


_ALSO = rf"(?:{ADVERB} ){{0,3}}"
_NOT = rf"{_ALSO}(?P<ended>(?:do not|not|no longer) )?{_ALSO}"
_I = r"(?:i|(?P<joined>and|but))"
_WE = rf"(?:{_I}|we)"
_AM = rf"(?:i {_ALSO}am|(?P<joined>and|but)(?: am)?) {_NOT}"
_WORK = (
    rf"{_I} {_NOT}(?:work|am {_ALSO}working|have been working|(?:have )?{_ALSO}started (?:working|a new job))"
)
_HIRED = (
    rf"i (?:have )?{_ALSO}(?:got|took|taken|landed|started) an? (?:new )?job (?:at|with)"
    rf"|i am {_ALSO}employed (?:at|by)|my (?:new |current )?employer is"
)
_STOPPED = rf"i (?:have )?{_ALSO}(?P<ended>stopped|quit|gave up|given up|used to be|am done) (?:on |with )?"
_MOVED = r"(?:moved|relocated) (?:back |house |home )?(?:from (?:\w+ ){1,3})?to "
_HAVE = rf"{_I} {_NOT}(?:have got|(?:have )?{_ALSO}developed|(?:was|have been) {_ALSO}diagnosed with|have)"
_SEVERITY = r"(?:(?:very|severe|mild|bad|serious|known|life (?:- )?threatening) ){0,2}"
_REACTION = rf"(?:an? {_SEVERITY}(?:allergic|anaphylactic) reaction|anaphylaxis)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ALLERGEN = (
    r"((?:(?!(?:an?|no|some|food|severe|bad|seasonal|many|any|skin) )\w+ ){1,2})allergy "
    r"(?![a-z]+ing|to |test)"
)
_FOR_A_WHILE = (
    r"\b(?:for (?:a|the|two|three|\d+) (?:few )?(?:day|week|month|summer|semester|year)|as a (?:kid|child)"
    r"|when i was|but (?:then |later )?(?:left|moved|came))"
)
_BESIDES = (
    r"\b(?:i (?:am )?also|also (?:i|work|got|have)|(?:second|side|weekend|evening|another|extra) (?:job|gig)"
    r"|on the side|as well|too|in addition|(?:on |at |the )?(?:weekend|saturday|sunday|evening)s"
    r"|moonlight\w*)\b"
)
_HOW_OR_WHEN = (
    r"asap|now|back|later|soon|urgently|immediately|please|pls|maybe|first|again|anytime|today|tonight|when|if|at|on"
    r"|once|before|after|right|eod|pronto|crazy|old|lazy|paranoid|naive|stupid|dumb|biased|picky|stat|quick\w*"
)

_RULES: tuple[tuple[str, str, Reader], ...] = (
    (
        "name",
        r"(?:my (?:full |first )?name (?:is|'s)|i go by|i am called) ",
        person,
    ),
    (
        "name",
        rf"(?:you can |just )?call me (?!(?:{_HOW_OR_WHEN}) |\S+ (?:\S+ )?(?:, )?but (?!not|never|only))",
        person,
    ),
    ("name", r"(?:hi|hello|hey)(?: there)? (?:, )?i am ", introduced),
    (
        "home",
        rf"{_WE} {_NOT}(?:live|reside|(?:am|are) {_ALSO}(?:living|based)|have (?:been living|settled)) in ",
        proper_name,
    ),
    ("home", rf"{_WE} (?:have (?:since )?)?{_ALSO}{_MOVED}", proper_name),
    # Without its subject, a move needs a time to tell it from "Moved to Sprint 4" in a pasted log.
    ("home", rf"^(?:just|recently|finally) {_MOVED}", proper_name),
    ("home", rf"^{_MOVED}(?=(?:\S+ ){{1,4}}{LATELY} )", proper_name),
    ("home", rf"(?:my|our) (?:new )?home is {_ALSO}in |my new home is ", proper_name),
    ("home", r"^(?=(?:\S+ ){1,3}is (?:now my home|my new home|my home now) (?:[.!,]|$))", proper_name),
    ("home", r"i used to live in (?:\S+ ){1,5}(?:now i am|i am now) in ", proper_name),
    ("home", rf"{_WE} {_ALSO}live in an? (?:\w+ ){{1,3}}in ", proper_name),
    ("origin", rf"i (?:am {_NOT}|{_ALSO}come {_ALSO})from ", proper_name),
    ("work", rf"{_WORK} (?:as an? (?:\w+ ){{1,4}})?(?:at|for) ", proper_name),
    ("work", rf"(?:{_HIRED}) ", proper_name),
    ("work", rf"{_AM}an? (?:\w+ ){{0,3}}(?:{OCCUPATIONS})(?<!student) at ", proper_name),
    ("work", rf"i (?:have )?{_ALSO}(?P<ended>quit|left|lost) my job at ", proper_name),
    ("occupation", rf"{_WORK} (?:(?:at|for) (?:\w+ ){{1,3}})?as ", job),
    ("occupation", rf"i {_ALSO}am {_NOT}", known_job),
    ("age", rf"i am {_ALSO}(?:an? )?", matching(r"(\d\d? )(?:- )?years? (?:- )?old ")),
    (
        "age",
        rf"i (?:have )?{_ALSO}turned ",
        matching(r"([1-9]\d )(?:[.!,]|$|last|this|today|yesterday|and)"),
    ),
    (
        "birthday",
        r"my birthday (?:is|'s) (?:on )?(?:the )?",
        matching(rf"((?:{MONTH}) {_DAY} |{_DAY} (?:of )?(?:{MONTH}) )"),
    ),
    ("diet", rf"i {_ALSO}am {_NOT}", diet),
    ("diet", rf"i (?:have )?{_ALSO}(?:gone|went|became|become|turned) ", diet),
    ("diet", rf"{_STOPPED}(?:being |eating |on the |the |my )?", diet),
    ("work", rf"{_STOPPED}working (?:at|for) ", proper_name),
    ("occupation", rf"{_STOPPED}(?:working as|being) ", known_job),
    ("home", rf"{_STOPPED}living in ", proper_name),
    ("home", rf"{_WE} (?:have )?{_ALSO}(?P<ended>moved (?:out of|away from)) ", proper_name),
    ("allergies", rf"{_STOPPED}being allergic to ", things),
    ("allergies", rf"{_AM}allergic to ", things),
    ("allergies", rf"^{_ALSO}allergic to ", things),
    (
        "allergies",
        rf"(?:my|the) (?:doctor|allergist) (?:says|said|told me|confirmed) (?:that )?"
        rf"i am {_ALSO}allergic to ",
        things,
    ),
    ("allergies", rf"{_HAVE} (?:an? )?{_SEVERITY}(?:(?!no )\w+ )?allerg(?:y|ies) to ", things),
    ("allergies", rf"{_HAVE} (?:an? )?{_SEVERITY}", matching(_ALLERGEN)),
    ("allergies", rf"(?:note|remember|given|because of|due to) my {_SEVERITY}", matching(_ALLERGEN)),
    ("allergies", rf"i (?:have )?{_ALSO}(?:had|have|get) {_REACTION} (?:to|from) ", things),
    (
        "allergies",
        r"i can not (?:take|eat|have) "
        rf"(?=(?:\w+ ){{1,3}}(?:\W )?(?:because |as )?i am {_ALSO}allergic (?:to it |to them )?(?:[.!,]|$))",
        things,
    ),
    (
        "allergies",
        "^",
        matching(
            rf"(?!(?:it|th\w+|what|\w+thing) )((?:\w+ ){{1,2}})(?<!not )(?<!never )gives? me {_REACTION}"
        ),
    ),
    ("languages", rf"{_I} {_NOT}(?:can )?speak ", languages),
)
_CUE = (
    rf"{CUE_I}(?:(?:live|living|based) in|moved|relocated|(?:quit|left|lost) my job"
    r"|(?:work|working|new job) (?:at|for|as)|speak|turned|from|go by|(?:reside|settled) in|used to live"
    rf"|employed|called|(?:got|took|taken|landed|started) a (?:new )?job|(?:strict )?(?:{DIETS}))"
    rf"|{CUE_I_AM}(?:an? (?:[\w-]+ ){{0,4}}(?:{OCCUPATIONS})|(?:an? )?\d\d?[ -]years?)"
    rf"|{CUE_I}(?:(?:stopped|quit|g[ai]ven? up|done)(?: on| with)? (?:being|working|living|eating|the|my)"
    rf"|(?:used to be|gone|went|bec[ao]me) (?:an? )?(?:{DIETS}))"
    r"|my (?:[\w-]+ ){0,2}(?:name|birthday|employer)|call me|allerg(?:y|ies|ic)|anaphyla\w+"
    r"|(?:my|our) (?:new home|home (?:is|now))|now my home"
    r"|(?:moved|relocated) (?:back |house |home )?(?:to|from)|(?:hi|hello|hey)(?: there)?,? i(?:'?m| am)"
)


def _find(sentence: Sentence, at: int) -> Iterator[FoundNote]:
    """In the order said. The category is the field."""
    found = [
        (match.start(), field, {"value": value} | _marks(sentence, field, match))
        for field, pattern, read in _RULES
        for match in re.finditer(rf"(?<!\S){pattern}", sentence.words)
        if _holds_now(sentence, field, match)
        for value in read(sentence, sentence.place(match.end()))
    ]
    return (FoundNote(details, field) for _, field, details in sorted(found, key=lambda entry: entry[0]))


def _marks(sentence: Sentence, field: str, match: re.Match[str]) -> dict[str, str]:
    if match.groupdict().get("ended"):
        return {"ended": "yes"}
    if field == "home" and re.search("moved|relocated", match[0]):
        return {_BY_MOVING: "yes"}
    clause = re.split(r"[,;] |\b(?:and|but) ", sentence.words[match.end() :])[0]
    is_second = field in ("work", "occupation") and re.search(
        _BESIDES, f"{sentence.words[: match.end()][-80:]}{clause}"
    )
    return {"also": "yes"} if is_second else {}


def _holds_now(sentence: Sentence, field: str, match: re.Match[str]) -> bool:
    is_move = field == "home" and "have been" not in match[0]
    if is_move and re.search(_FOR_A_WHILE, sentence.words[match.end() :]):
        return False
    # "I used to be vegan, and I am again" has not ended.
    if match.groupdict().get("ended") and re.search(
        r"\b(?:again|still|back) ", sentence.words[match.end() :]
    ):
        return False
    return sentence.carries_on(match) if match.groupdict().get("joined") else sentence.asserts(match)


def _unless_software(finding: Finding, embed: Embed) -> Finding | None:
    """People also move to Debian, and live in Excel. An unknown town may sound like software, though."""
    if finding.category != "home":
        return finding
    details = {key: value for key, value in finding.details.items() if key != _BY_MOVING}
    place = details["value"]
    sort = sort_of(place, embed) if _BY_MOVING in finding.details else named_in(place.casefold())
    return None if sort == "software" else replace(finding, details=details)


FINDER = NoteFinder(_CUE, _find, _unless_software)
