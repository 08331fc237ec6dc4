"""Filling a budget with the parts that are worth most for each token that they cost."""

import heapq
import re
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

from resonance_worker.context import render
from resonance_worker.context.quoting import CHARACTERS_PER_TOKEN, pieces
from resonance_worker.context.render import Part, Source

_LEAST_COST = 24
"""Added to a part's characters when parts are compared, so that "Wow!" does not win by being short."""
_BESIDE_CHOSEN = 1.3
_REPEATED = 0.9
_NEARLY_FULL = 60
_MOST_MISFITS = 12
_WORD = re.compile(r"\w+")


class Budget:
    """What is left, counted in both of the ways that `quoting.tokens` counts."""

    def __init__(self, tokens: float) -> None:
        self._pieces, self._characters = tokens, tokens * CHARACTERS_PER_TOKEN

    @property
    def left(self) -> float:
        return min(self._pieces, self._characters / CHARACTERS_PER_TOKEN)

    def spend(self, text: str, *, instead_of: str = "", keep: float = 0) -> bool:
        """False, with nothing spent, if fewer than `keep` tokens would be left."""
        characters = self._characters - len(text) + len(instead_of)
        if characters < keep * CHARACTERS_PER_TOKEN:
            return False
        left = self._pieces - pieces(text) + pieces(instead_of)
        if left < keep:
            return False
        self._pieces, self._characters = left, characters
        return True


class Selection:
    """The parts chosen so far, each paid for as it will be written. `lines` is in order of choice."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.parts: set[Part] = set()
        self.lines: dict[Source, str] = {}
        self._days: set[str] = set()
        self._said: set[tuple[str, str, str]] = set()
        self._word_pairs: set[tuple[str, str]] = set()

    def take_whole(self, source: Source) -> bool:
        """False, with nothing spent, if it does not fit."""
        return len(source.text) <= self.budget.left * CHARACTERS_PER_TOKEN and self._add(source.parts, 0)

    def fill(self, sources: Iterable[Source], *, most: float) -> None:
        """Spend up to `most` tokens on parts of `sources`."""
        keep, ties, misfits = max(0, self.budget.left - most), count(), 0
        # An entry starts at a quick estimate of its value, and is priced in full once it comes first.
        queue: list[tuple[float, int, Part, bool]] = []

        def offer(parts: Iterable[Part]) -> None:
            for part in parts:
                if part.worth and part not in self.parts:
                    heapq.heappush(queue, (-self._estimate(part), next(ties), part, False))

        offer(part for source in sources for part in source.parts)
        while queue and misfits < _MOST_MISFITS:
            _, _, part, is_priced = heapq.heappop(queue)
            if part in self.parts or (part.source not in self.lines and _identity(part) in self._said):
                continue
            wanted = self._with_needs(part)
            if not is_priced:
                heapq.heappush(queue, (-self._value(wanted), next(ties), part, True))
            elif self._add(wanted, keep):
                offer(part.source.parts)
            else:
                misfits += self.budget.left - keep < _NEARLY_FULL

    def _with_needs(self, part: Part) -> list[Part]:
        wanted: dict[Part, None] = {}
        waiting = [part]
        while waiting:
            if (one := waiting.pop()) not in self.parts and one not in wanted:
                wanted[one] = None
                waiting += one.needs
        return list(wanted)

    def _estimate(self, part: Part) -> float:
        if part.source in self.lines:
            return _BESIDE_CHOSEN * part.worth / (part.stop - part.start + _LEAST_COST)
        return part.worth / (part.stop - part.start + len(part.source.label) + _LEAST_COST)

    def _value(self, wanted: list[Part]) -> float:
        part = wanted[0]
        worth = sum(one.worth for one in wanted) * (1 - _REPEATED * self._repeated(part))
        worth *= _BESIDE_CHOSEN if self._is_beside_chosen(part) else 1
        opened = {one.source for one in wanted} - self.lines.keys()
        characters = sum(one.stop - one.start for one in wanted) + sum(
            len(source.label) + len(source.day) * (source.day not in self._days) for source in opened
        )
        return worth / (characters + _LEAST_COST)

    def _repeated(self, part: Part) -> float:
        """1 if all of it has been said. A new number makes a new fact of the same sentence."""
        pairs = _word_pairs(part.text)
        fresh = pairs - self._word_pairs
        if not pairs or any(word[0].isdigit() for pair in fresh for word in pair):
            return 0
        return (1 - len(fresh) / len(pairs)) ** 2

    def _is_beside_chosen(self, part: Part) -> bool:
        if part.source not in self.lines:
            return False
        place = part.source.parts.index(part)
        return not self.parts.isdisjoint(part.source.parts[max(0, place - 1) : place + 2])

    def _add(self, wanted: list[Part], keep: float) -> bool:
        chosen = self.parts.union(wanted)
        lines = {part.source: "" for part in wanted}
        lines |= {source: f"{render.line(source, chosen)}\n" for source in lines}
        text = "".join([*lines.values(), *self._surroundings(wanted)])
        replaced = "".join(self.lines.get(source, "") for source in lines)
        if not self.budget.spend(text, instead_of=replaced, keep=keep):
            return False
        self.parts, self.lines = chosen, self.lines | lines
        for part in wanted:
            self._days.add(part.source.day)
            self._said.add(_identity(part))
            self._word_pairs |= _word_pairs(part.text)
        return True

    def _surroundings(self, wanted: list[Part]) -> Iterator[str]:
        """The headings, dates and marks that these parts add to the block, at most."""
        opened = list(dict.fromkeys(part.source for part in wanted if part.source not in self.lines))
        headings = {source.heading for source in opened} - {source.heading for source in self.lines}
        yield from (f"{heading}\n" for heading in headings)
        for source in opened:
            if source.heading != render.MESSAGES or source.day not in self._days:
                yield render.dated(source)
        for source in {part.source for part in wanted if part.revises}:
            if not any(part.revises for part in source.parts if part in self.parts):
                # A line that moves takes its date along, and the line after it has to say its own again.
                yield f"\n{render.INDENT}{render.LATER}{2 * render.dated(source)}"


def _identity(part: Part) -> tuple[str, str, str]:
    """The same words on another day are another fact: "I ran 5 km today"."""
    return part.source.day, part.source.label, part.text


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(_WORD.findall(text.lower())))
