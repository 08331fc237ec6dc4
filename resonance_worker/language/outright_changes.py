"""Changes that are told in so many words, and whose affairs a statement is about. English only."""

import re

from resonance_worker.language import changes
from resonance_worker.language.terms import folded, light_terms, terms

_CHANGED = """(?:moved|switched|changed|migrated|swapped|shifted|transferred|relocated|upgraded|downgraded|cut
    |renamed|rescheduled|postponed|pushed|raised|increased|lowered|reduced|extended|ported|converted
    |replaced)"""
_HELPING = r"(?:(?:'ve|'s|\ have|\ has|\ was|\ were|\ been|\ got|\ just|\ now|\ finally|\ recently))*"
_THING = r"(?:our|my|the)\ (?P<thing>(?:[\w-]+\ ){0,3}?[\w-]+)"
_NEW = r"(?:\ from\ (?P<old>[^,;]{1,40}?))?(?:\ (?:over|back|up|down))?\ (?:to|with)\ (?P<new>[^,;]{1,40})"
_FORMS = tuple(
    re.compile(rf"(?:^|[,:;-]\ ){form}{_NEW}", re.IGNORECASE | re.VERBOSE)
    for form in (
        rf"(?:we|i){_HELPING}\ {_CHANGED}(?:\ {_THING})?",
        rf"{_THING}{_HELPING}\ {_CHANGED}",
    )
)
_HEDGES = frozenset({"doubt", "denial", "addition", "sameness", "theirs"})
_UNDONE = re.compile(
    r"\b(?:but|then|back again|briefly|temporarily|once|ago|for (?:a|one|the))\b", re.IGNORECASE
)
_OF_ONESELF = re.compile(
    r"\b(?:my|mine|myself|i(?! (?:just |also )?(?:heard|think|believe|was told|saw|see|gather|checked)\b))\b",
    re.IGNORECASE,
)
_OF_THE_GROUP = re.compile(r"\b(?:we|our|ours|us)\b", re.IGNORECASE)


def is_outright(earlier: str, later: str) -> bool:
    """Whether `later` names what `earlier` spoke of, or its value, and says what that was changed to.

    "Our ERP is NetSuite", and then "We moved our ERP to SAP" or "We switched from NetSuite to SAP".
    """
    told = next(filter(None, (form.search(folded(later)) for form in _FORMS)), None)
    if told is None or _UNDONE.search(later):
        return False
    old, new = changes.claim(earlier), changes.claim(later)
    if not (old.asserted and new.asserted) or not _HEDGES.isdisjoint(new.cues):
        return False
    values = changes.compared(old.values, new.values)
    known, former = set(terms(earlier)), _telling(told["old"] or "")
    is_same_thing = known >= former and (_is_own_in(earlier, told["thing"]) if told["thing"] else former)
    is_new = _telling(told["new"]) - known and (values["value_differs"] or values["name_differs"])
    return bool(is_same_thing and is_new)


def _telling(text: str) -> set[str]:
    return set(terms(text)) - light_terms()


def _is_own_in(text: str, thing: str) -> bool:
    """ "Our test ERP" and "my sister's ERP" are other things than "our ERP"."""
    return bool(
        re.search(rf"(?:^|\b(?:our|my|the|for|as) ){re.escape(thing)}\b", folded(text), re.IGNORECASE)
    )


def is_personal(text: str) -> bool:
    """Whether its speaker tells of themself, and not of something that a group has in common."""
    return bool(_OF_ONESELF.search(text)) and not _OF_THE_GROUP.search(text)
