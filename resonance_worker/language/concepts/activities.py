"""Whether a word in -ing names an activity ("tips for gardening") or is a verb ("I am gardening").

The tagger gives both the same tag about as often as not, so the words around it decide.
"""

from collections.abc import Sequence

from resonance_worker.language.concepts import english_words as lists
from resonance_worker.language.concepts.words import Word

_FINITE_TAGS = ("VBZ", "VBP", "VBD", "MD")
_OBJECT_TAGS = ("NN", "JJ", "CD", "DT", "PDT", "PRP", "RP", "VBN", "VBG", "TO", "W", "``", "$")
_LIST_TAGS = ("CC", ",")
_NAMES = lists.TECHNICAL_NAMES | lists.AMBIGUOUS_NAMES
_LONGEST_PHRASE = 8
"""How far a rule looks, so that a huge sentence costs no more for each word than a short one."""


class Gerunds:
    """The words in -ing of one sentence. Ask in order: an item of a list is what the one before it was."""

    def __init__(self, sentence: Sequence[Word], tags: Sequence[str]) -> None:
        self._words = sentence
        self._tags = tags
        self._verdicts: dict[int, bool] = {}

    def is_activity(self, index: int, *, tagged_as_noun: bool) -> bool:
        verdict = not self._is_verb(index) and (tagged_as_noun or self._stands_as_noun(index))
        self._verdicts[index] = verdict
        return verdict and (tagged_as_noun or self._word(index) not in lists.NO_ACTIVITY)

    def _is_verb(self, index: int) -> bool:
        """Whatever its tag: "I am swimming", "thanks for listening"."""
        if self._tag(index + 1).startswith("NN") and self._tag(index).startswith("NN"):
            return False
        if (item := self._item_before(index)) in self._verdicts and self._tag(index - 1) == "CC":
            return not self._verdicts[item] and self._is_verb_by_lead(item)
        return self._is_verb_by_lead(index)

    def _is_verb_by_lead(self, index: int) -> bool:
        lead = self._before_adverbs(index)
        if self._word(lead) == "for":
            return any(self._word(i) in lists.COURTESIES for i in range(lead - 4, lead))
        return self._word(lead) in lists.BE and self._word(lead - 1) in lists.PEOPLE

    def _stands_as_noun(self, index: int) -> bool:
        if (item := self._item_before(index)) is not None:
            return self._continues_list(index, item)
        if self._word(index) in lists.PURSUITS and self._tag(index - 1) in ("", "IN", "DT", "PRP$", "JJ"):
            return True
        return self._follows_as_noun(index)

    def _follows_as_noun(self, index: int) -> bool:
        if not self._tag(index - 1)[:1].isalpha():
            return self._opens_as_noun(index)
        before, tag = self._word(index - 1), self._tag(index - 1)
        if before in lists.ENJOYING:
            return True
        if before in lists.BE or before in lists.DO or tag == "MD":
            return self._follows_auxiliary(index)
        if self._has_object(index):
            return before in lists.BEFORE_ACTIVITY and self._tag(index + 1) == "TO"
        if before in lists.BEFORE_ACTIVITY:
            return True
        if tag.startswith("NN") or before in lists.TECHNICAL_NAMES:
            return self._ends_compound(index)
        if tag.startswith("VB"):
            return before not in lists.BEFORE_PARTICIPLE and tag not in ("VBD", "VBN", "VBG")
        return tag in ("JJ", "JJR", "RBR", "PRP$") and self._ends_phrase(index)

    def _continues_list(self, index: int, item: int) -> bool:
        if self._has_object(index) and self._word(index) not in lists.PURSUITS:
            return False
        if item in self._verdicts or not self._tag(item).startswith("NN"):
            return self._verdicts.get(item, False)
        # In "she is eating pizza and relaxing", the list is one of verbs.
        earlier = (self._verdicts.get(i, True) for i in range(index - _LONGEST_PHRASE, index))
        return all(earlier) and (self._tag(index - 1) == "CC" or self._tag(index + 1) in _LIST_TAGS)

    def _opens_as_noun(self, index: int) -> bool:
        """A heading, the first item of a list, or a subject: "Running in the rain is fun"."""
        if self._tag(index + 1) in ("", ":", "CC", "-RRB-"):
            return True
        if self._tag(index + 1) == ",":
            return self._word(index + 2).endswith("ing")
        if self._has_object(index):
            return False
        rest = self._tags[index + 1 : index + _LONGEST_PHRASE]
        return next((tag for tag in rest if tag in (*_FINITE_TAGS, ",", "PRP", "WDT")), "") in _FINITE_TAGS

    def _follows_auxiliary(self, index: int) -> bool:
        """True of "Is jogging healthy?" and "My hobby is swimming", but not "My son is swimming"."""
        lead = index - 2
        asks = (lead < 0 or self._tag(lead) == "WRB") and self._word(index - 1) not in ("am", "be", "been")
        if asks or self._word(index - 1) in lists.DO:
            return not self._tag(index + 1).startswith(("DT", "PRP"))
        if self._word(lead) == "what":
            return self._ends_phrase(index)
        return self._word(lead) in lists.PASTIMES

    def _ends_compound(self, index: int) -> bool:
        """True of "about Python debugging", but not "a dog running" or "Is Python running?"."""
        is_technical = self._word(index - 1) in _NAMES
        if not is_technical and (self._tag(index - 1) != "NN" or not self._ends_phrase(index)):
            return False
        modifiers = range(index - 2, index - _LONGEST_PHRASE, -1)
        lead = next((i for i in modifiers if not self._tag(i).startswith(("NN", "JJ"))), index)
        is_subject = self._word(lead) in lists.BE or self._word(lead) in lists.BEFORE_PARTICIPLE
        return not is_subject and self._tag(lead) not in ("DT", "PRP$", "POS", "CD")

    def _has_object(self, index: int) -> bool:
        return self._tag(index + 1).startswith(_OBJECT_TAGS) or self._word(index + 1) == "that"

    def _ends_phrase(self, index: int) -> bool:
        return self._tag(index + 1) in ("", ":", "-RRB-", *_LIST_TAGS, *_FINITE_TAGS)

    def _item_before(self, index: int) -> int | None:
        """The word before a comma, an "and" or both, if the word follows one."""
        joint = 2 if (self._tag(index - 2), self._tag(index - 1)) == (",", "CC") else 1
        return index - joint - 1 if self._tag(index - 1) in _LIST_TAGS else None

    def _before_adverbs(self, index: int) -> int:
        return next((i for i in range(index - 1, index - 4, -1) if self._tag(i) != "RB"), index - 1)

    def _word(self, index: int) -> str:
        return self._words[index].lower if 0 <= index < len(self._words) else ""

    def _tag(self, index: int) -> str:
        return self._tags[index] if 0 <= index < len(self._tags) else ""
