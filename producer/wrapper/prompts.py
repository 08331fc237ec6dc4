"""Reading a request's body, and adding the block to a copy of it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from producer.contract.arguments import UNSET
from producer.contract.messages import field_of, role_of
from producer.wrapper.apis import Api


def listed(api: Api, body: Mapping[str, Any]) -> dict[str, Any]:
    """The body with its messages and their parts in lists. Reading a generator would use it up."""
    items = body.get(api.items)
    if isinstance(items, str) or not isinstance(items, Iterable):
        return dict(body)
    return {**body, api.items: [_with_listed_parts(item) for item in items]}


def items_of(api: Api, body: Mapping[str, Any]) -> list[Any]:
    items = body.get(api.items) or []
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


def named_user(body: Mapping[str, Any]) -> object:
    """`UNSET` if the call names nobody. A `None` is returned, to be refused: it must not pool users."""
    metadata = body.get("metadata")
    fields = [(body, "user"), (body, "safety_identifier"), (metadata or {}, "user_id")]
    named = [source[name] for source, name in fields if name in source]
    # The SDKs mark what was left out with objects that are false.
    given = [value for value in named if value or value in (None, "")]
    return next((value for value in given if value), given[0] if given else UNSET)


def question_in(items: Sequence[Any]) -> int | None:
    """The place of the user's last message. Anthropic gives tools' results the user's role too."""
    for place in reversed(range(len(items))):
        content = field_of(items[place], "content")
        parts = content if isinstance(content, list) else ()
        if role_of(items[place]) == "user" and all(field_of(one, "type") != "tool_result" for one in parts):
            return place
    return None


def with_block(api: Api, body: Mapping[str, Any], place: int, block: str) -> dict[str, Any]:
    """The block follows the user's words, so all that comes before is the prefix that the provider cached."""
    changed, items = dict(body), list(items_of(api, body))
    content = items[place]["content"]
    if body.get("cache_control") and place == len(items) - 1:
        # Anthropic's automatic breakpoint would land on the block, which the next turn does not have.
        *earlier, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
        content = [*earlier, {"cache_control": changed.pop("cache_control"), **last}]
    if isinstance(content, str) and not api.caches_parts:
        content = f"{content}\n\n{block}"
    else:
        parts = [{"type": api.text_part, "text": content}] if isinstance(content, str) else content
        content = [*parts, {"type": api.text_part, "text": block}]
    items[place] = {**items[place], "content": content}
    return {**changed, api.items: items}


def _with_listed_parts(item: Any) -> Any:
    content = item.get("content") if isinstance(item, Mapping) else None
    if isinstance(content, str | list | Mapping) or not isinstance(content, Iterable):
        return item
    return {**item, "content": list(content)}
