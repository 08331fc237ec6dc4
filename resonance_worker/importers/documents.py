"""Markdown and text files as documents. A file's id is its path within the folder that was named."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TextIO

from producer.contract.documents import first_heading
from producer.contract.errors import InvalidInputError
from producer.contract.limits import MAX_ID_CHARS, MAX_MESSAGE_BYTES
from resonance_worker.importers import tables
from resonance_worker.importers.json_layout import layout
from resonance_worker.importers.reading import (
    Entry,
    Item,
    Notice,
    Problem,
    ReadOptions,
    Skip,
    UnknownFormatError,
)
from resonance_worker.importers.sources import (
    READ_AS_WINDOWS,
    SUFFIXES,
    UNDECODABLE,
    WINDOWS,
    Source,
    detect_encoding,
    is_own,
    is_undecoded,
    open_text,
)

FORMATS = {".md": "Markdown", ".markdown": "Markdown", ".mdx": "Markdown", ".txt": "text", ".text": "text"}
EMPTY = Skip("documents that hold no text")
CHATS = Skip("text files that hold a table of chats or JSON. Name each by itself to import it")

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]+([^\s>|].*)", re.MULTILINE | re.IGNORECASE)
_BEFORE_A_TABLE = re.compile(r"\s*(```\w*\s*)?")


def is_document(file: Path, options: ReadOptions) -> bool:
    """For a file that was named. Spreadsheets save tables as .txt too."""
    return _format(file) is not None and file.is_file() and not _holds_chats(file, options)


def read_folder(folder: Path, options: ReadOptions) -> Iterator[tuple[str, Item]]:
    """The documents, and a count of each kind of file that is neither one nor may hold chats."""
    for file in sorted(folder.rglob("*")):
        name, format = PurePosixPath(file.relative_to(folder)), _format(file)
        if not is_own(name) or file.is_dir() or file.suffix.lower() in SUFFIXES:
            continue
        if format is None:
            kind = f"{file.suffix.lower()} files" if file.suffix else "files without an extension"
            yield str(file), Skip(f"{kind}: only Markdown, text and chats are read")
        elif not file.is_file():
            yield str(file), Problem("", "It is a broken link, or no ordinary file.")
        elif format == "text" and _holds_chats(file, options):
            yield str(file), CHATS
        else:
            yield from ((str(file), item) for item in read_document(file, str(name), options))


def read_document(file: Path, name: str, options: ReadOptions) -> Iterator[Item]:
    try:
        encoding = _encoding(file, options)
        text = _text(file, encoding)
    except InvalidInputError as error:
        yield Problem("", str(error))
    except UnicodeError:
        yield Problem("", UNDECODABLE)
    except OSError as error:
        yield Problem("", f"{error.strerror or 'It cannot be read'}.")
    else:
        if encoding == WINDOWS and not options.encoding:
            yield Notice(READ_AS_WINDOWS)
        id = options.id_prefix + _portable(name)
        document = {"id": id, "title": _title(text, id), "document": text}
        yield Entry("document", document, "", str(_format(file))) if text.strip() else EMPTY


def _portable(name: str) -> str:
    """Neither the locale nor macOS's way of spelling accents may give a file a second id."""
    return unicodedata.normalize(
        "NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    )


def _format(file: Path) -> str | None:
    return FORMATS.get(file.suffix.lower())


def _source(file: Path) -> Source:
    return Source(str(file), lambda: file.open("rb"))


def _encoding(file: Path, options: ReadOptions) -> str:
    return options.encoding or detect_encoding(_source(file)) or "utf-8"


def _text(file: Path, encoding: str) -> str:
    """Enough of it for `accept` to refuse one that is over the limit."""
    with open_text(_source(file), encoding) as stream:
        text = stream.read(MAX_MESSAGE_BYTES + 2).removeprefix("\ufeff").removesuffix("\x1a")
    if text.startswith(("%PDF-", "{\\rtf")):
        raise InvalidInputError("It is PDF or RTF, and not plain text. Save it as Markdown or text.")
    if "\0" in text:
        raise InvalidInputError("It holds NUL bytes, so it is not plain text. Save it as text, in UTF-8.")
    if is_undecoded(text):
        raise InvalidInputError(UNDECODABLE)
    return text


def _title(text: str, id: str) -> str:
    front = _FRONT_MATTER.match(text)
    stated = front and _TITLE.search(front[1])
    title = stated[1].strip().strip("\"'") if stated else first_heading(text[front.end() if front else 0 :])
    return (title or PurePosixPath(id).stem)[:MAX_ID_CHARS]


def _holds_chats(file: Path, options: ReadOptions) -> bool:
    try:
        with open_text(_source(file), _encoding(file, options)) as stream:
            return _is_json(stream) or _is_table(stream, _format(file), options)
    except (OSError, UnicodeError):
        return False  # Reading it as a document says what is wrong.


def _is_json(stream: TextIO) -> bool:
    opening = stream.read(4096).lstrip("\ufeff").lstrip()
    stream.seek(0)
    return opening.startswith(("{", "[", "//")) and not opening.startswith("{\\rtf") and bool(layout(stream))


def _is_table(stream: TextIO, format: str | None, options: ReadOptions) -> bool:
    """A page with a table of questions and answers somewhere in it is still a page."""
    stream.seek(0)
    try:
        header = tables.find_header(stream, options)
    except UnknownFormatError:
        return False
    if options.columns or (format == "text" and header.delimiter != "|"):
        return True
    stream.seek(0)
    above = "".join(stream.readline(4096) for _ in range(header.line - 1))
    return _BEFORE_A_TABLE.fullmatch(above.lstrip("\ufeff")) is not None
