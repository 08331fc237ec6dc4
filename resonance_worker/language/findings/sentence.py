"""One sentence of the user's own words, told apart from what they quote, paste or play-act."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

ADVERB = (
    r"(?:(?!hardly|rarely|barely|scarcely|probably|possibly|supposedly|formerly|previously|nearly)\w+ly"
    r"|just|also|still|always|now|quite|so|very|much|too|even|rather|pretty|super|all|both|such|already"
    r"|(?:kind|sort) of|kinda|sorta|for one|often|sure|,)"
)
_SPELLED_OUT = {"n't": "not", "nt": "not", "'m": "am", "m": "am", "'ve": "have", "ve": "have", "ca": "can"}
_SPELLED_OUT |= {"'re": "are", "favourite": "favorite", "favourites": "favorites"}

# After one of these, the rest of the sentence is supposed, wished for or somebody else's claim.
_UNREAL = (
    r"\b(?:if|unless|whether|suppose|supposing|imagine|pretend|assum(?:e|ing)|wish|hypothetically|in case"
    r"|(?<!i )(?<!to )(?<!must )(?<!that )(?:says?|said)|thinks|thought|believes|claims?|claimed|told"
    r"|writes?|wrote|dream(?:t|ed)|lied?|joking|(?:not|never) (?:say|said|true|sure|mean))\b"
)
# "I told my sister Noor" and "I wonder if my sister Noor knows" leave no doubt of who Noor is.
_MADE_UP = (
    r"\b(?:(?<!wonder )(?<!wondering )(?<!know )(?<!ask )(?<!sure )(?<!see )if|suppose|supposing|imagine"
    r"|pretend"
    r"|assum(?:e|ing)|hypothetically|(?:let 's|lets|let us|^) ?say|writes?|wrote|dream(?:t|ed)|lied?|joking"
    r"|(?:says?|said|goes|reads) [,:])(?!\w)"
)
_CLAUSE_START = (
    r"(?:^|[,;:(–—…] |-+ |\.\.+ |\b(?:but|and|so|because|cause|since|as|although|though|yet|while) )"
)
MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
LATELY = (
    r"(?:(?:last|this) (?:week|weekend|month|year|spring|summer|autumn|fall|winter)|yesterday|today"
    rf"|(?:in|last) (?:{MONTH})|(?:a few|a couple of|\w+) (?:day|week|month)s? ago)"
)
_FILLER = (
    rf"(?:{ADVERB}|oh|ah|well|yes|yeah|yep|no|nope|ok|okay|hi|hey|hello|btw|fyi|tbh|lol|haha|ugh|wow|man|plus"
    r"|anyway|however|then|nowadays|these days|right now|by the way|in fact|in general|of course|please"
    rf"|to be (?:honest|fair|clear)|{LATELY}|[^\w\s]+|my \w+ and)"
)
_ENDORSING = (
    r"(?:i (?:think|guess|know|find|admit|confess|mean)|i (?:have to|must|should|got to) "
    r"(?:admit|say|confess|mention)|i (?:have )?(?:\w+ly |just )?"
    r"(?:realized|realised|found|discovered|noticed|learned|decided)|i forgot to (?:say|mention)|you "
    r"(?:should )?know|remember|note|keep in mind|(?:it )?turns out|given|considering|the "
    r"(?:thing|truth) is)(?: that)?"
)
_OPENING = rf"{_CLAUSE_START}(?:{_FILLER} ){{0,5}}(?:{_ENDORSING} (?:{_FILLER} ){{0,2}})?$"
_EARLIER_CLAUSE = (
    rf"\bi (?:{ADVERB} )?(?:am|live|work|have|come|(?:love|like|hate|enjoy)(?! the )|speak|moved(?: to)?"
    r"|used to|left|sold|quit|switched|changed|graduated from) "
    r"(?:(?!(?:to|who|that|which|\w+ing|can|will|would|should|might) )\S+ ){1,8}$"
)
_TAKEN_BACK = r"\b(?:just kidding|jk|said no one|yeah right)\b|(?:\.\.\.|…) not\W*$"

HIDDEN = "\x01"

_NEIGHBOURHOOD = 300
_NEIGHBOUR = r" *(?P<words>(?:[^.!?\n]|(?<=\b(?:Dr|Mr|Ms))\.|(?<=\bMrs)\.)+[.!?]*)"

_QUOTED = (
    r"(?s:```.*?(?:```|$))|`[^`\n]{1,600}`|(?m:^[ \t]*>.*)"
    r"|\"[^\"]{1,2000}\"|“[^“”]{1,2000}”|«[^«»]{1,2000}»"
    r"|(?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600}['’](?!\w)"
)
_TASK = (
    r"translate|re-?write|rephrase|paraphrase|proofread|summari[sz]e|classify|analy[sz]e|correct|edit"
    r"|continue|following|below|wrote|writes|said|says|e-?mail|letter|essay|story|lyrics|poem|transcript"
    r"|sentences?|text"
)
# Whatever follows one of these belongs to a document or to a character.
_HANDOVER = (
    rf"(?i)\b(?:{_TASK})\b[^.!?:\n]{{0,80}}:(?!\d|//)"
    r"|\b(?:translate|re-?write|rephrase|paraphrase|proofread|summari[sz]e) (?:this|these|the following)\b"
    r"|\b(?:role-?\s?play|in character|(?:pretend|imagine|suppose|say) (?:that )?(?:i am|i['’]m|we are))\b"
    r"|\b(?:in|from|using) (?:his|her|their|(?!my|the|a )\w+['’]s) (?:own )?(?:voice|words|perspective"
    r"|point of view)"
    r"|\b(?:on (?:his|her|their|my \w+['’]s) behalf|on behalf of|in the voice of|ghost-?writ\w+"
    r"|as (?:if|though) (?:i|you) (?:am|are|was|were)|(?:write|answer|reply|speak) as (?:him|her|them"
    r"|my \w+))\b"
    r"|\b(?:write|draft|create|make|compose|fill (?:in|out))\b[^.!?\n]{0,60}"
    r"\b(?:profile|bio|biography|cv|r[eé]sum[eé]|introduction|intro|monologue|diary entry)"
    r" (?:for|of|as) (?!me\b|myself|my (?:new |own )?(?:job|site|website|blog|linkedin|application))"
    r"(?:my|our|a|an|him|her|(?-i:[A-Z])\w+(?=[,.:]))\b"
)

_ABOUT_THEMSELVES = r"(?i)\b(?:remember|note|know|keep in mind|about (?:me|myself))\b"


_CUE_FILLER = (
    r"(?:\w+ly|just|also|still|always|now|quite|so|very|much|too|even|rather|pretty|super|all|both|such"
    r"|already|kind|sort|of|kinda|sorta|for|one|often|sure|do|don'?t|am|are|have|haven'?t|been|not|never|no"
    r"|longer|can|can'?t|cannot|grown|come|started|learned|begun|tend|to(?<=[dne] to)|a|big|huge|massive"
    r"|great|lifelong|since)"
)
CUE_I = rf"(?:i(?:'?m|'?ve)?|we(?:'?ve|'re)?|and|but),? (?:{_CUE_FILLER},? ){{0,7}}"
"""For a finder's cue: the speaker, and whatever stands between them and their verb."""
CUE_I_AM = rf"i(?:'?m| am) (?:{_CUE_FILLER} ){{0,4}}"


class Sentence:
    """`words` holds each token in lower case, contractions spelled out, with one space after each."""

    def __init__(self, span: "Span", *, own: str, offset: int) -> None:
        self.tokens = [token for token in span if not token.is_space]
        self.forms = [_form(token, own[max(0, token.idx - offset) :][:1] == HIDDEN) for token in self.tokens]
        self.words = "".join(f"{form} " for form in self.forms)
        self._starts = [0, *accumulate(len(form) + 1 for form in self.forms)]
        self._span = span

    def with_neighbours(self) -> list["Sentence"]:
        """This sentence among the two before it and the one after, in its paragraph."""
        doc, start, end = self._span.doc, self._span.start_char, self._span.end_char
        own = own_words(doc.text)
        earlier = own[max(0, start - _NEIGHBOURHOOD) : start]
        ranges = [
            (start - len(earlier) + match.start(), start - len(earlier) + match.end())
            for match in re.finditer(_NEIGHBOUR, earlier)
            if "\n\n" not in earlier[match.start() :] and (match.start() or len(earlier) == start)
        ][-2:]
        later = re.match(_NEIGHBOUR, own[end : end + _NEIGHBOURHOOD])
        before = [_between(doc, own, *limits) for limits in ranges]
        after = [_between(doc, own, end + later.start("words"), end + later.end())] if later else []
        return [sentence for sentence in (*before, self, *after) if sentence]

    def place(self, offset: int) -> int:
        """The index of the token that starts at or after an offset in `words`."""
        return bisect_left(self._starts, offset)

    def words_from(self, place: int) -> str:
        return self.words[self._starts[place] :]

    def statements(self, pattern: str) -> Iterator[re.Match[str]]:
        """The matches that start a clause which the speaker asserts."""
        return (match for match in re.finditer(rf"(?<!\S){pattern}", self.words) if self.asserts(match))

    def asserts(self, match: re.Match[str]) -> bool:
        return self.opens_clause(match.start()) and not self.asks(match.end())

    def carries_on(self, match: re.Match[str]) -> bool:
        """Whether a verb after "and" or "but" shares the "I" of a plain statement just before it."""
        earlier = re.search(_EARLIER_CLAUSE, self.words[: match.start()])
        return earlier is not None and self.opens_clause(earlier.start()) and not self.asks(match.end())

    def supposes(self, place: int, *, reported: bool = True) -> bool:
        """Whether what starts at this token is supposed, taken back or, with `reported`, hearsay."""
        before = self.words[: self._starts[place]]
        return bool(
            re.search(_UNREAL if reported else _MADE_UP, before) or re.search(_TAKEN_BACK, self.words)
        )

    def opens_clause(self, offset: int) -> bool:
        before = self.words[:offset]
        if self.supposes(self.place(offset)):
            return False
        return bool(re.search(_OPENING, before[-160:] if len(before) <= 160 else f"x{before[-160:]}"))

    def asks(self, offset: int) -> bool:
        """Whether the question mark belongs to this clause, and not to a later one."""
        later_clause = (
            r"(?:[,;:–—-]|\b(?:so|but|and)) (?:\S+ ){0,4}(?:wh\w+|how|any|can|could|do|is|are|would)\b"
        )
        return "?" in self.words[offset:] and not re.search(later_clause, self.words[offset:])

    def text(self, places: Sequence[int]) -> str:
        """These tokens as they were written."""
        return " ".join("".join(self.tokens[place].text_with_ws for place in places).split())


def _between(doc: "Doc", own: str, start: int, end: int) -> Sentence | None:
    span = doc.char_span(start, end, alignment_mode="contract")
    return Sentence(span, own=own[start:end], offset=start) if span else None


def _form(token: "Token", hidden: bool) -> str:
    if hidden:
        return HIDDEN
    form = token.lower_.replace("’", "'").replace(" ", "_")
    joined = token.i > 0 and not token.nbor(-1).whitespace_
    return _SPELLED_OUT.get(form, form) if joined or not token.whitespace_ or len(form) > 3 else form


def own_part(text: str) -> str:
    """The text up to where it hands over to a document or a character."""
    for handover in re.finditer(_HANDOVER, text):
        lead_in = re.split(r"[.!?\n]", text[max(0, handover.start() - 40) : handover.end()])[-1]
        if not re.search(_ABOUT_THEMSELVES, lead_in):
            return text[: handover.end()]
    return text


def own_words(text: str) -> str:
    """The text with other voices blanked out, and every remaining character in its place."""
    return own_part(re.sub(_QUOTED, lambda match: _blank(match[0]), text))


def _blank(quotation: str) -> str:
    """A quotation that ends a sentence still ends it."""
    if re.search(r"[.!?\n][\"”»'’`]*$", quotation[-8:]):
        return HIDDEN * (len(quotation) - 1) + "\n"
    return HIDDEN * len(quotation)
