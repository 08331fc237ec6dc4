"""The models' work on a text, counted in characters, so that sharing it out needs no clock."""

SECOND = 25_000
"""About a second's worth, on one core."""
TURN = SECOND // 4
"""What is done at a stretch while others may be waiting."""

_EACH_TEXT = 250
_EACH_SKIPPED = 25
_MOST_TAGGED = 16_000
_TAGGING_SHARE = 4


def effort(characters: int) -> int:
    """Of all that a short message needs."""
    return _EACH_TEXT + characters


def embedding(characters: int) -> int:
    """Of one passage. It takes a little to find that one deserves no vector."""
    return effort(characters) if characters else _EACH_SKIPPED


def tagging(characters: int) -> int:
    """Of one message, of which only so much is ever tagged."""
    return (2 * _EACH_TEXT + min(characters, _MOST_TAGGED)) // _TAGGING_SHARE
