"""The branch that a person last saw, in a conversation whose edits and regenerated answers make a tree."""

from collections.abc import Sequence

from producer.contract.times import parse_time


def newest_branch(parents: Sequence[int | None], times: Sequence[str | None]) -> list[int]:
    """Messages are known by their places. Of leaves that are equally new, the last is taken."""
    leaves = set(range(len(parents))).difference(parents)
    newest = max(leaves, key=lambda leaf: (parse_time(times[leaf]) if times[leaf] else 0, leaf), default=None)
    return branch_to(newest, parents)


def branch_to(leaf: int | None, parents: Sequence[int | None]) -> list[int]:
    branch: dict[int, None] = {}
    while leaf is not None and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def places_of(wanted: Sequence[str | None], ids: Sequence[str | None]) -> list[int | None]:
    """Where each of the `wanted` ids stands among `ids`, if it does."""
    places = {key: place for place, key in enumerate(ids) if key}
    return [places.get(key or "") for key in wanted]
