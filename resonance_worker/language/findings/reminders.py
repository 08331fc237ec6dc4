"""Requests to be reminded."""

import re
from collections.abc import Iterator

from resonance_worker.language.findings.due import take_due
from resonance_worker.language.findings.sentence import Sentence

_REQUEST = (
    r"(?:(?:can|could|would|will) you |i (?:need|want) you to )?(?:please |also |just )*"
    r"(?:remind me|(?:set|add|create) (?:me |up )?a reminder|do not let me forget) "
)
_URGENT = r"(?i)\W*\b(?:(?:it['’]?s|it is|this is) (?:very |really )?(?:urgent|important)|urgently|asap)\b"
_NEXT_REQUEST = (
    r"(?:, )?(?:and |also |then )+(?:remind me|can you|could you|please|tell me|what|how)\b|;|, because"
)


def reminders(sentence: Sentence, at: int) -> Iterator[tuple[str, dict[str, str]]]:
    """Each task with its details. Dates count from `at`."""
    for match in re.finditer(rf"(?<!\S){_REQUEST}", sentence.words):
        if not sentence.opens_clause(match.start()) or _has_other_subject(sentence, match):
            continue
        following = re.search(_NEXT_REQUEST, sentence.words[match.end() :])
        end = sentence.place(match.end() + following.start()) if following else len(sentence.tokens)
        request, due = take_due(sentence.text(range(sentence.place(match.end()), end)), at)
        due = due or take_due(sentence.text(range(sentence.place(match.start()))), at)[1]
        if task := _task(re.sub(_URGENT, "", request), dated=due is not None):
            priority = "high" if re.search(_URGENT, request) else "medium"
            yield task, {"priority": priority} | ({"due": due} if due else {})


def _has_other_subject(sentence: Sentence, match: re.Match[str]) -> bool:
    """True for "They cheer me up and remind me to smile"."""
    verb = sentence.tokens[sentence.place(match.start())]
    return (
        verb.dep_ == "conj"
        and any(child.dep_ == "nsubj" and child.lower_ != "you" for child in verb.head.lefts)
        and verb.head.pos_ == "VERB"
        and "i" not in [child.lower_ for child in verb.head.lefts]
    )


def _task(request: str, *, dated: bool) -> str | None:
    """Without a date, "remind me about the hotel" asks what was said before, and sets nothing."""
    request = re.sub(r"(?i)(?:[\s,.!?]+(?:please|thanks|thank you|ok|okay))?[\s,.!?]*$", "", request)
    match = re.fullmatch(
        r"(?is)[\s,]*(?:for )?(?:(?P<to>to)|(?P<not>not to)|about|of|that|for) (?P<task>.*\w.*)", request
    )
    if not match or not (match["to"] or match["not"] or dated):
        return None
    if not match["to"] and re.search(r"(?i)\b(?:you|we|what|which|was|were)\b", match["task"]):
        return None
    task = f"do not {match['task']}" if match["not"] else match["task"]
    return task[0].upper() + task[1:]
