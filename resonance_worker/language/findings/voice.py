"""Telling the user's own words from what they quote, paste or play-act."""

import re

HIDDEN = "\x01"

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
)


_ABOUT_THEMSELVES = r"(?i)\b(?:remember|note|know|keep in mind|about (?:me|myself))\b"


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
