"""A passage with its names and nouns marked, so that a pattern can ask for either."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from resonance_worker.language.findings.sentence import HIDDEN, MONTH, Sentence
from resonance_worker.rules import roles
from resonance_worker.rules.relations import TITLES

NAME = r"(?:\^\S+ ){1,4}(?!\^)"
"""A word that may be part of a name starts with ^, a noun with #, and what may qualify a noun with ~."""
NOUN = r"(?:[~#^]\S+ (?:, (?=~))?){0,5}?#\S+ (?!#)"

_LITERAL = (
    r"(?:nick|code|pet)?(?:name[sd]?)|code|called|calls?|aka|mine|one|two|three|four|five|six|both|i|im|ive|my"
    r"|our|the|an?|is|are|and|thats|whos|hes|shes|its|no|not|btw|lol|tbh|fyi|ok|okay|hi|hey|yes|thanks|meet"
    r"|today|tomorrow|yesterday|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|dont|doesnt|didnt|cant"
    r"|wont|isnt|aint|me|we|he|she|it|they|this|that|got|please|pls|rn|lmao|haha|ugh|omg"
)
_NAME_PARTICLES = ("de", "del", "da", "van", "von", "bin", "al", "la", "le", "di")
_ALSO_NAMES = ("will", "may")


class Nominals:
    """`words` is like a sentence's, but a hyphenated word is one word."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._words = [(sentence, places) for sentence in sentences for places in _words(sentence)]
        types_small = all(t.text == "I" or t.text == t.lower_ for s in sentences for t in s.tokens[1:])
        forms = [_marked(sentence, places, types_small) for sentence, places in self._words]
        self._forms = _with_phrases(forms)
        self.words = "".join(f"{form} " for form in self._forms)
        self._starts = [0, *accumulate(len(form) + 1 for form in self._forms)]

    def written(self, span: tuple[int, int]) -> list[str]:
        """The words in a range of `words`, as they were written."""
        start, end = (bisect_left(self._starts, offset) for offset in span)
        return [sentence.text(places) for sentence, places in self._words[start:end]]

    def locate(self, offset: int) -> tuple[Sentence, int]:
        """The sentence of the word at an offset, and the place of its first token there."""
        sentence, places = self._words[bisect_left(self._starts, offset)]
        return sentence, places[0]


def _words(sentence: Sentence) -> list[list[int]]:
    words: list[list[int]] = []
    for place, token in enumerate(sentence.tokens):
        before = sentence.tokens[place - 1]
        is_title_stop = token.text == "." and before.lower_ in TITLES
        is_hyphenated = "-" in (token.text, before.text) and (token.text != "-" or not token.whitespace_)
        if words and not before.whitespace_ and (is_title_stop or is_hyphenated):
            words[-1].append(place)
        else:
            words.append([place])
    return words


def _marked(sentence: Sentence, places: list[int], types_small: bool) -> str:
    form = "".join(sentence.forms[place] for place in places)
    first = sentence.tokens[places[0]]
    if HIDDEN in form:
        return _quoted(sentence, places, form)
    if not form[0].isalnum():
        return form if form[0] not in "^#~" else "*"
    if first.text in ("My", "Our") and places[0] > 0 and sentence.tokens[places[0] - 1].is_alpha:
        return first.text  # Part of a title, as in "a memoir called My Brother Silas".
    if re.fullmatch(r"(?:day|week|month|year|yr)s?", form):
        return f"~{form}" if sentence.words_from(places[-1] + 1).startswith("old ") else form
    if form == "s" and places[0] > 0:
        return "'s"
    if re.fullmatch(_LITERAL, form):
        return form
    return _telling_mark(sentence, places, form, types_small) + form


def _telling_mark(sentence: Sentence, places: list[int], form: str, types_small: bool) -> str:
    """By capitals, titles and known roles, or else by the tagger."""
    first, last = sentence.tokens[places[0]], sentence.tokens[places[-1]]
    before = "".join(f"{word} " for word in sentence.forms[max(0, places[0] - 2) : places[0]])
    is_capital = first.text[0].isupper() and not (first.is_stop and form not in _ALSO_NAMES)
    if is_capital and places[0] > 0 and _names_despite_its_meaning(sentence, places[0]):
        return "^"
    is_title = form not in ("doctor", "professor", "miss") or (
        is_capital and _precedes_name(sentence, places)
    )
    if form.rstrip(".") in TITLES and is_title and not _follows_determiner(sentence, places[0]):
        return "^"
    if re.fullmatch(r"\w+-year-old", form) and re.match(r"[,(] ", sentence.words_from(places[-1] + 1)):
        return "#"
    if is_capital and last.pos_ in ("PROPN", "NOUN") and re.search(r"(?:my|our|an?) (?:old |new )?$", before):
        return "#"
    if roles.described(form).role.sort and (last.pos_ != "VERB" or _follows_determiner(sentence, places[0])):
        return "#"
    if is_capital and (places[0] > 0 or _opens_with_name(sentence, places[-1])):
        return "^"
    if types_small and _may_be_small_name(sentence, places):
        return "^"
    return _mark_by_tag(sentence, places, form)


def _mark_by_tag(sentence: Sentence, places: list[int], form: str) -> str:
    last = sentence.tokens[places[-1]]
    ends_phrase = re.match(r"[.,!] |$", sentence.words_from(places[-1] + 1))
    if last.tag_ in ("VB", "VBP") and ends_phrase and sentence.tokens[places[0] - 1].pos_ == "NOUN":
        return "#"
    if last.pos_ in ("NOUN", "PROPN") and not re.fullmatch(MONTH, form):
        return "#"
    qualifies = last.pos_ in ("ADJ", "NUM") or len(places) > 1 or last.dep_ in ("amod", "compound")
    return "~" if qualifies else ""


def _quoted(sentence: Sentence, places: list[int], form: str) -> str:
    """A name in quotation marks is no quotation."""
    text = sentence.text(places)
    if text in tuple("\"“”'‘’"):
        return '"'
    return f"^{HIDDEN}" if text[0].isupper() else form


def _names_despite_its_meaning(sentence: Sentence, place: int) -> bool:
    """True for the pet in "my cat Kitty", and false for "my Uncle Bob" and "my GP"."""
    token = sentence.tokens[place]
    is_next_to_noun = sentence.tokens[place - 1].is_lower and not _follows_determiner(sentence, place)
    is_parent = roles.described(token.text).role.broader in ("parent", "grandparent")
    return token.is_title and is_next_to_noun and not is_parent and sentence.tokens[place - 1].pos_ != "ADJ"


def _precedes_name(sentence: Sentence, places: list[int]) -> bool:
    return any(token.is_title for token in sentence.tokens[places[-1] + 1 : places[-1] + 2])


def _follows_determiner(sentence: Sentence, place: int) -> bool:
    return place > 0 and sentence.forms[place - 1] in ("my", "our", "the", "a", "an", "new")


def _opens_with_name(sentence: Sentence, place: int) -> bool:
    """The first word has a capital anyway, so the tagger or the next word decides."""
    token = sentence.tokens[place]
    if re.match(r"(?:is|'s|has been|and i|goes by|=|\() ", sentence.words_from(place + 1)):
        return token.pos_ != "PRON" and not (token.tag_ == "VBG" and len(token) > 5)
    following = sentence.tokens[place + 1 : place + 2]
    if following and following[0].is_title and (token.pos_ == "ADJ" or token.lower_ in ("young", "old")):
        return token.lower_ in ("big", "little")
    is_set_off = sentence.words_from(place + 1).startswith(", ")
    return (token.pos_ == "PROPN" and not token.lower_.endswith("ing")) or (
        is_set_off and token.pos_ == "NOUN"
    )


def _may_be_small_name(sentence: Sentence, places: list[int]) -> bool:
    """From those who type no capitals, the word that stands where a name would."""
    token = sentence.tokens[places[-1]]
    if token.is_stop or not token.is_alpha:
        return False
    before = " ".join(sentence.forms[max(0, places[0] - 3) : places[0]])
    if re.search(
        rf"\b(?:named|called|name (?:is|'s)|names|goes by|call\w* (?:him|her|it)|{'|'.join(TITLES)})$", before
    ):
        return token.pos_ not in ("ADP", "DET", "PRON")
    if _follows_determiner(sentence, places[0]):
        return False
    if re.match(r"(?:is|'s|=|,|\() (?:my|our) |goes by ", sentence.words_from(places[-1] + 1)):
        return not (token.tag_ == "VBG" and len(token) > 5)
    if before.endswith(" is") and token.pos_ == "ADJ":
        return False
    after_role = roles.described(re.sub(r" (?:[,:(]|is)$", "", before)).role.sort in ("person", "pet")
    is_inflected = token.tag_ in ("VBD", "VBZ", "VBG", "VBN", "NNS") and re.search(
        "(?:ed|s|ing)$", token.text
    )
    is_listed = before.endswith((" and", "report to")) and token.pos_ == "NOUN"
    return token.pos_ == "PROPN" or ((after_role or is_listed) and not is_inflected)


def _with_phrases(forms: list[str]) -> list[str]:
    """ "Sister in law" is a noun throughout, and "Ana de Souza" a name."""
    for place in range(1, len(forms) - 1):
        before, word, after = forms[place - 1 : place + 2]
        if word == "in" and after.lstrip("#^") == "law" and before[0] == "#":
            forms[place : place + 2] = "#in", "#law"
        elif word.lstrip("#~") in _NAME_PARTICLES and before[0] == after[0] == "^" and word != "#van":
            forms[place] = f"^{word.lstrip('#~')}"
    return forms
