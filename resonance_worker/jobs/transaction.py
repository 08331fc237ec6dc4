"""Redis commands that run together, and that a full Redis cannot refuse.

At `maxmemory` Redis rejects a MULTI that would add anything, so workers could neither claim jobs nor
pass them on, and the backlog that filled it would never drain. A script is exempt once it has written,
so each of our scripts begins with a removal. Producers, which write directly, are refused as they should be.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from redis import Redis

Word = str | bytes | int | float
Command = tuple[Word, ...]

_RUN = """
redis.call('DEL', 'resonance:nothing')
local at = tonumber(ARGV[1]) + 2
while at <= #ARGV do
    local length = tonumber(ARGV[at])
    redis.call(unpack(ARGV, at + 1, at + length))
    at = at + length + 1
end
return 1
"""


def commit(
    redis: Redis,
    commands: Iterable[Command],
    *,
    guard: str = "",
    keys: Sequence[str] = (),
    arguments: Sequence[Word] = (),
) -> bool:
    """Run the commands atomically, unless `guard` returns 0.

    `guard` is Lua that runs first, and reads `keys` as KEYS, and `arguments` from ARGV[2] on.
    """
    words = [word for command in commands for word in (len(command), *command)]
    return bool(evaluate(redis, guard + _RUN, keys, [len(arguments), *arguments, *words]))


def evaluate(redis: Redis, script: str, keys: Sequence[str], arguments: Sequence[Word] = ()) -> Any:
    return redis.register_script(script)(keys, arguments)


def set_fields(key: str, fields: Mapping[str, Word]) -> Command:
    return ("HSET", key, *(word for pair in fields.items() for word in pair))
