"""The models' work on a text, counted in characters, so that sharing it out needs no clock."""

SECOND = 25_000
"""About a second's worth, on one core."""
_EACH_TEXT = 250


def effort(characters: int) -> int:
    return _EACH_TEXT + characters
