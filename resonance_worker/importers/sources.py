"""Finding the files to read, in folders, archives and standard input, and opening them as text."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, cast

from charset_normalizer import from_bytes

from resonance_worker.importers.reading import UnreadableError

STANDARD_INPUT = Path("-")
SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".gz", ".zip"})
MAX_NESTING = 3
MAX_PLAIN_PREFIX = 64 << 20
"""A file that begins with this much ASCII is taken for UTF-8, and is not read to its end to find out."""
MAX_UNPACKED_AT_ONCE = 32 << 20
MAX_RATIO = 100
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)
# ChatGPT's export holds every file that was ever uploaded to it, under such a name.
_UPLOAD = re.compile("file[-_][A-Za-z0-9]{20,}")

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

WINDOWS = "cp1252"
READ_AS_WINDOWS = "It is not UTF-8, and was read as Windows-1252. --encoding names another."
UNDECODABLE = (
    "The text cannot be decoded. Save the file as UTF-8, or name its encoding, as in --encoding cp1250."
)

_CHUNK = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", WINDOWS]
_WESTERN = "àáâãäåæçèéêëíîïñóôõöøùúûüœßìòÀÁÂÄÅÆÇÈÉÊÍÑÓÖØÚÜ€£°«»¿¡‘’“”„–—…•©®™·×§½\xa0".encode(WINDOWS)
_FOREIGN = re.compile(b"[^\x00-\x7f" + _WESTERN + rb"]|[\xc0-\xff]{4}|[A-Za-z][\xa3\xbf][a-z]")
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Source:
    """A file that can be read any number of times.

    `incidental` marks one that was found in a folder or an archive rather than named. Exports hold many
    files that are not chats, so such a file is passed over if its format is unknown.
    """

    name: str
    open: Opener
    incidental: bool = False

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


def sources(path: Path) -> Iterator[Source]:
    """Each source is valid until the next is asked for."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and _may_hold_chats(PurePosixPath(file.relative_to(path))):
                yield from _unpacked(Source(str(file), partial(_open_file, file), incidental=True))
    elif path == STANDARD_INPUT:
        yield from _spooled("standard input", sys.stdin.buffer)
    elif path.is_file():
        yield from _unpacked(Source(str(path), partial(_open_file, path)))
    else:
        with path.open("rb") as pipe:
            yield from _spooled(str(path), pipe)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _spooled(name: str, pipe: IO[bytes]) -> Iterator[Source]:
    # A pipe can be read once, but telling an encoding or an order of dates takes a look ahead.
    with tempfile.NamedTemporaryFile(prefix="resonance-") as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield from _unpacked(Source(name, partial(_open_file, Path(copy.name))))


def _unpacked(source: Source, depth: int = 0) -> Iterator[Source]:
    try:
        magic = source.head(4) if depth < MAX_NESTING else b""
        if magic.startswith(b"\x1f\x8b"):
            yield from _unpacked(Source(source.name, partial(_gunzip, source), source.incidental), depth + 1)
        elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
            yield from _members(source, depth)
        else:
            yield source
    except (*DAMAGE, OSError, UnreadableError) as error:
        # The error is raised again where the source is read, so that the files after it are not lost.
        yield Source(source.name, partial(_fail, error))


def _fail(error: Exception) -> AbstractContextManager[IO[bytes]]:
    raise error


@contextmanager
def _gunzip(source: Source) -> Iterator[IO[bytes]]:
    with source.open() as packed, gzip.GzipFile(fileobj=packed) as stream:
        yield cast(IO[bytes], stream)


def _members(source: Source, depth: int) -> Iterator[Source]:
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/"))
        if "xl/workbook.xml" in names or "mimetype" in names:
            raise UnreadableError("This is a spreadsheet or an office document. Save it as CSV.")
        for name in names:
            if _may_hold_chats(PurePosixPath(name)):
                member = Source(f"{source.name}/{name}", partial(_open_member, archive, name), True)
                yield from _unpacked(member, depth + 1)


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    member = archive.getinfo(name)
    # With these two methods, `zipfile` unpacks whatever it has read in one piece, however large.
    unbounded = member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    if unbounded and member.file_size > max(MAX_UNPACKED_AT_ONCE, MAX_RATIO * member.compress_size):
        raise UnreadableError(
            f"It is in bzip2 or LZMA, and over the limit of {MAX_RATIO} times its packed size. Unpack it."
        )
    try:
        return archive.open(name)
    except RuntimeError:
        raise UnreadableError("It is encrypted, or packed in an unusual way. Unpack it first.") from None


def _may_hold_chats(path: PurePosixPath) -> bool:
    return is_own(path) and path.suffix.lower() in SUFFIXES


def is_own(path: PurePosixPath) -> bool:
    """Whether it is neither hidden nor an attachment in an export."""
    hidden = any(part.startswith((".", "__MACOSX")) and part != ".." for part in path.parts)
    return not hidden and not _UPLOAD.match(path.name)


def detect_encoding(source: Source) -> str | None:
    """UTF-8, UTF-16, UTF-32 or Windows-1252. None when in doubt."""
    with source.open() as stream:
        chunks = _chunks_beyond_ascii(stream)
        sample = next(chunks, b"")
        match = from_bytes(sample, cp_isolation=_ENCODINGS).best()
        if match is None or (
            match.encoding == WINDOWS and not all(map(_is_western, chain([sample], chunks)))
        ):
            return None
        return match.encoding


def _chunks_beyond_ascii(stream: IO[bytes]) -> Iterator[bytes]:
    plain = True
    while not (plain and stream.tell() >= MAX_PLAIN_PREFIX) and (chunk := bytearray(stream.read(_CHUNK))):
        # A character that is cut in two would rule out the right encoding.
        while not chunk[-4:].isascii() and len(chunk) < 2 * _CHUNK and (more := stream.read(4)):
            chunk += more
        if not chunk.isascii() or 0 in chunk:
            plain = False
            yield bytes(chunk)


def _is_western(chunk: bytes) -> bool:
    """Nearly any bytes decode as Windows-1252, Shift JIS and UTF-8 with a stray byte among them."""
    undecoded = len(chunk) - len(chunk.decode("utf-8", "ignore").encode())
    return not _FOREIGN.search(chunk) and undecoded > (len(chunk) - len(chunk.decode("ascii", "ignore"))) / 2


@contextmanager
def open_text(source: Source, encoding: str) -> Iterator[TextIO]:
    """Any line ending reads as a newline. Bytes that do not decode are kept, for `is_undecoded` to find."""
    errors = "replace" if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")) else "surrogateescape"
    with source.open() as stream:
        yield io.TextIOWrapper(stream, encoding=encoding, errors=errors)


def is_undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None
