"""Measuring JSON without parsing it. Parsed, the three bytes of `{},` take seventy."""

import numpy as np

_BLOCK = 2**18
_QUOTE = ord('"')
_STEPS = bytes(1 if byte in b"[{" else 255 if byte in b"]}" else 0 for byte in range(256))
_BEFORE_A_VALUE = bytes(byte in b"[{," for byte in range(256))
_ENDINGS = bytes(byte in b']}",\n' for byte in range(256))


class JsonExtent:
    """Follows one value through blocks of text, from its first character or from `depth` brackets into it.

    `values` counts it and all that it holds, with an empty object or array as two.
    """

    def __init__(self, depth: int = 0) -> None:
        self.values = 1
        self.depth = depth
        self._in_string = False
        self._escaped = False

    def feed(self, text: str | bytes) -> int | None:
        """Where in `text` the value ends, if it does."""
        # Measuring takes ten times the size of what is measured at once.
        for start in range(0, len(text), _BLOCK):
            if (end := self._feed_block(text[start : start + _BLOCK])) is not None:
                return start + end
        return None

    def _feed_block(self, text: str | bytes) -> int | None:
        block = self._without_escapes(text.encode("ascii", "replace") if isinstance(text, str) else text)
        if self._in_string and _QUOTE not in block:
            return None
        outside = np.logical_xor.accumulate(np.frombuffer(block, np.uint8) == _QUOTE) == self._in_string
        depths = np.cumsum(np.frombuffer(block.translate(_STEPS), np.int8) * outside, dtype=np.int32)
        ends = np.flatnonzero((depths <= -self.depth) & outside & _marked(block, _ENDINGS))
        end = int(ends[0]) if len(ends) else None
        self.values += int(np.count_nonzero((_marked(block, _BEFORE_A_VALUE) & outside)[:end]))
        if end is not None:
            # A number or a word ends before the character that shows it, and any other value with it.
            return end + bool(depths[end] == -self.depth and block[end] in b']}"')
        self.depth, self._in_string = self.depth + int(depths[-1]), not outside[-1]
        return None

    def _without_escapes(self, block: bytes) -> bytes:
        """Of the same length, with only the quotation marks that begin or end a string."""
        if self._escaped:
            block = b"_" + block[1:]
        if b"\\" in block:
            block = block.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escaped = block.endswith(b"\\")
        return block


def _marked(block: bytes, table: bytes) -> np.ndarray:
    return np.frombuffer(block.translate(table), np.bool_)


def count_values(text: str | bytes, limit: int) -> int:
    """Counting stops soon after `limit`."""
    text, extent = text.lstrip(), JsonExtent()
    for start in range(0, len(text), _BLOCK):
        if extent.feed(text[start : start + _BLOCK]) is not None or extent.values > limit:
            break
    return extent.values


def has_more_values(text: str | bytes, limit: int) -> bool:
    return len(text) > limit and count_values(text, limit) > limit
