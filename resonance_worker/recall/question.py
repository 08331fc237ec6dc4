"""Finding the question in a conversation, after a prompt, or under a header."""

import re
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from resonance_worker.journal import keywords
from resonance_worker.journal.memories import Memory
from resonance_worker.language.sentences import sentences
from resonance_worker.language.terms import light_terms, terms

_EDGE = 2000
_PLAIN_QUERY = 600
"""A query of up to this many characters has no preamble."""
_BORROWED = 300
_FEWEST_MESSAGES = 3
_IN_HEADER = 0.45
"""The share of a memory's messages that hold a word of a header: all the user's, and none of the replies."""

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_PLACE = re.compile(
    rf"\b(?:the ({'|'.join(_ORDINALS)}|last|latter|former)|the (\d\d?)(?:st|nd|rd|th)|(?:number|option"
    r"|item) (\d\d?))\b",
    re.IGNORECASE,
)
_ITEM = re.compile(r"^(?:[-*•]|\d\d?[.)]) +(.+)|(?<= )\d\d?[.)] +(.+?)(?= \d\d?[.)] |$)", re.MULTILINE)
_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|also|what about|how about)\b|\b(?:it|its|he|she|him|her|his|they|them|their|ones?|those"
    r"|these)\b"
    r"|\b(?:this|that|there)\b(?! (?:i|we|you)\b)",
    re.IGNORECASE,
)
_OF_SELF = re.compile(r"\b(?:I|[Mm]y|[Mm]e)\b|^i\b| i ")
_SPEAKER = re.compile(r"(?:user|human|question|q|query|message)\s*:\s*", re.IGNORECASE)


def clipped(text: str, edge: int = _EDGE) -> str:
    """A question comes before or after whatever was pasted with it, so the middle of a long query goes."""
    return text if len(text) <= 2 * edge else f"{text[:edge]} {text[-edge:]}"


def telling_terms(text: str) -> list[str]:
    return [term for term in terms(text) if term not in light_terms()]


def last_question(messages: Sequence[Mapping[str, str]]) -> str:
    """The user's last message, and if it cannot be understood alone, what it refers to."""
    spoken = [one for one in messages if one["role"] in ("user", "assistant")] or list(messages)
    asked = [place for place, one in enumerate(spoken) if one["role"] == "user"]
    if not asked:
        return spoken[-1]["content"] if spoken else ""
    question, before = spoken[asked[-1]]["content"], spoken[: asked[-1]]
    own = telling_terms(_PLACE.sub("", clipped(question)))
    if len(own) > 3 or (own and not _REFERS_BACK.search(question) and not _PLACE.search(question)):
        return question
    if not own and "?" not in question and not _REFERS_BACK.search(question) and not _PLACE.search(question):
        return question
    reply = before[-1]["content"] if before and before[-1]["role"] == "assistant" else ""
    if item := _item_meant(question, reply):
        return f"{_PLACE.sub('', question)} {item[:_BORROWED]}"
    earlier = (clipped(one["content"], _BORROWED // 2) for one in reversed(before) if one["role"] == "user")
    return f"{next(filter(telling_terms, earlier), '')} {reply[: _BORROWED // 2]} {question}".strip()


def _item_meant(question: str, reply: str) -> str | None:
    if not (match := _PLACE.search(question)):
        return None
    listed = re.split(r",? (?:and|or) |, ", reply.rpartition(":")[2]) if ":" in reply else []
    items = [line or inline for line, inline in _ITEM.findall(reply)] or listed
    word = (match[1] or "").lower()
    place = {"last": len(items), "latter": len(items), "former": 1}.get(word) or (
        _ORDINALS.index(word) + 1 if word in _ORDINALS else int(match[2] or match[3] or 0)
    )
    return items[place - 1] if 0 < place <= len(items) > 1 else None


def without_preamble(text: str) -> str:
    """Of a long query that ends in a question of its own: that, and whatever its asker says of themself."""
    text = clipped(text)
    if len(text) <= _PLAIN_QUERY:
        return text
    parts = [text[one.start : one.stop] for one in sentences(text)]
    ending = text.rstrip().rpartition("\n")[2].strip()
    is_apart = len(ending) <= _BORROWED
    question = ending if is_apart or not parts else parts[-1]
    label = _SPEAKER.match(question)
    question = question[label.end() :] if label else question
    is_asked = "?" in question or bool(label) or (is_apart and bool(_OF_SELF.search(question)))
    if (
        not is_asked
        or not telling_terms(question)
        or len(telling_terms(question)) < 3 * bool(_REFERS_BACK.search(question))
    ):
        return text
    return " ".join(
        [*(part for part in parts if _OF_SELF.search(part) and part not in ending[-_BORROWED:]), question]
    )


def without_header(db: Connection, memory: Memory, text: str) -> str:
    """Leave out the lines and objects whose words nearly every message of the user's has too."""
    parts = [part for part in re.split(r"\n+|(?<=[}\]>])\s+(?![\s,}\]])", text) if part.strip()]
    if len(parts) < 2 or memory.messages < _FEWEST_MESSAGES:
        return text
    words = [{term for term in terms(part) if term.isalpha()} for part in parts]
    counts = keywords.counts(db, memory.id, list(set().union(*words)))
    least = max(_FEWEST_MESSAGES, _IN_HEADER * memory.messages)
    usual = {term for term, count in counts.items() if count >= least}
    kept = [part for part, own in zip(parts, words, strict=True) if 2 * len(own & usual) <= len(own)]
    return "\n".join(kept) if any(map(terms, kept)) else parts[-1]
