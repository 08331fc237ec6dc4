"""Long texts of the kinds that agents meet. No two sentences of the prose are alike."""

import random
from itertools import product

_WHO = ("committee", "treasurer", "council", "auditor", "secretary", "board", "inspector", "clerk")
_DID = ("reviewed", "postponed", "approved", "questioned", "amended", "filed", "rejected", "summarised")
_WHAT = ("budget", "contract", "schedule", "report", "permit", "invoice", "survey", "agenda")
_WHERE = ("harbour", "museum", "library", "bridge", "station", "market", "school", "depot")


def minutes(sentences: int, *, seed: int = 0) -> str:
    """About 57 characters a sentence, and four sentences a paragraph."""
    chosen = random.Random(seed).sample(list(product(_WHO, _DID, _WHAT, _WHERE)), sentences)
    said = [f"The {who} {did} the {what} for the {where}." for who, did, what, where in chosen]
    return "\n\n".join(" ".join(said[start : start + 4]) for start in range(0, sentences, 4))


def log(lines: int, *, first: int = 0) -> str:
    return "\n".join(
        f"2026-03-01 10:{number % 60:02}:07 INFO worker-{number % 7} served item {number} in {number % 90} ms"
        for number in range(first, first + lines)
    )


def code(functions: int) -> str:
    body = "\n".join(
        f"def step_{n}(rows):\n    return [row[{n}] for row in rows]\n" for n in range(functions)
    )
    return f"```python\n{body}```"
