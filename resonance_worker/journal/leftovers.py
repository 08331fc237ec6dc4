"""Copies of rows that SQLite leaves in the unused middle of a page, where `secure_delete` does not reach.

When SQLite rebuilds a page to move rows to a neighbour, it does not clear what they stood on. Only VACUUM
removes such copies, and it holds up every write for as long as it takes to rewrite the whole file. The layout
of a page is in https://www.sqlite.org/fileformat.html#b_tree_pages.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_INTERIOR, _LEAF = (2, 5), (10, 13)
_PAGES_AT_ONCE = 256
MOST_PAGES = 2 << 24
"""Pages of other kinds begin with a page's number. Below this, its first byte is not a b-tree page's."""


class Pages:
    """Close it only after SQLite's connections: closing any descriptor of a file drops a process's locks."""

    def __init__(self, path: Path, size: int) -> None:
        self._file, self._size = path.open("r+b", buffering=0), size

    def with_leftovers(self) -> Iterator[int]:
        """Counted from 0. The first page, which holds the schema, is left out. Writes may go on meanwhile."""
        for first in range(1, os.fstat(self._file.fileno()).st_size // self._size, _PAGES_AT_ONCE):
            pages = self._read(first, _PAGES_AT_ONCE)
            for place, (start, stop) in enumerate(_unused(pages)):
                if pages[place, start:stop].any():
                    yield first + place

    def clear(self, numbers: Iterable[int]) -> None:
        """The caller holds the write lock and the log is empty, so nothing else can write to the file."""
        for number in numbers:
            for start, stop in _unused(self._read(number, 1)):
                os.pwrite(self._file.fileno(), bytes(max(0, stop - start)), number * self._size + start)
        os.fsync(self._file.fileno())

    def _read(self, first: int, count: int) -> NDArray[np.uint8]:
        data = os.pread(self._file.fileno(), count * self._size, first * self._size)
        return np.frombuffer(data, np.uint8, len(data) - len(data) % self._size).reshape(-1, self._size)

    def close(self) -> None:
        self._file.close()


def _unused(pages: NDArray[np.uint8]) -> list[list[int]]:
    """For each page, the range between its list of rows and the rows themselves. Empty for other pages."""
    header = pages[:, :7].astype(np.int64)
    kind, rows, content = header[:, 0], header[:, 3] << 8 | header[:, 4], header[:, 5] << 8 | header[:, 6]
    start = np.where(np.isin(kind, _INTERIOR), 12, 8) + 2 * rows
    stop = np.where(np.isin(kind, _INTERIOR + _LEAF), np.minimum(content, pages.shape[1]), 0)
    ranges: list[list[int]] = np.stack([start, stop], axis=1).tolist()
    return ranges
