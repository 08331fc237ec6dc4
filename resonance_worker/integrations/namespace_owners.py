"""Which user the items of a LangGraph namespace belong to."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from producer.contract.arguments import UNSET, Unset
from producer.contract.errors import InvalidInputError
from resonance_worker.rules.items import ANY_LABEL, starts_with

USER_LABEL = "{user}"


class _Pattern(NamedTuple):
    labels: list[str]
    user_at: int


class NamespaceOwners:
    """The first pattern that a namespace starts with names its user. UNSET is the memory's own user."""

    def __init__(self, patterns: Iterable[Sequence[str]]) -> None:
        self._patterns = [_checked(pattern) for pattern in patterns]

    def locate(self, namespace: Sequence[str]) -> tuple[str | Unset, list[str | None]]:
        """The user, and the labels with None in the place of their name."""
        for labels, user_at in self._patterns:
            if starts_with(namespace, labels):
                return namespace[user_at], [*namespace[:user_at], None, *namespace[user_at + 1 :]]
        return UNSET, list(namespace)

    def scope(self, prefix: Sequence[str]) -> dict[str, str | Unset]:
        """The `user` argument that covers every namespace under a prefix: none, if they may be several's."""
        users: set[str | Unset] = set()
        for labels, user_at in self._patterns:
            if starts_with(prefix, labels[: len(prefix)]):
                if user_at >= len(prefix):
                    return {}
                users.add(prefix[user_at])
                if len(prefix) >= len(labels):
                    break
        else:
            users.add(UNSET)
        return {"user": users.pop()} if len(users) == 1 else {}


def _checked(pattern: Sequence[str]) -> _Pattern:
    is_labels = isinstance(pattern, tuple | list) and all(isinstance(label, str) for label in pattern)
    if not is_labels or [label for label in pattern if label.startswith("{")] != [USER_LABEL]:
        raise InvalidInputError(
            'users must be a list of namespaces, such as [("memories", "{user}")], each with one "{user}". '
            'Write "*" for any other label that varies.'
        )
    return _Pattern([ANY_LABEL if one == USER_LABEL else one for one in pattern], pattern.index(USER_LABEL))
