"""The first half of an import: read everything, check it, and stage what is good."""

import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError
from producer.contract.events import accept
from producer.contract.text import clean
from producer.contract.times import parse_time
from resonance_worker.importers import user_folder
from resonance_worker.importers.fields import FieldNames, quoted, simplified
from resonance_worker.importers.files import read_path, read_records
from resonance_worker.importers.reading import (
    IN_METADATA,
    Entry,
    Item,
    Notice,
    Problem,
    ReadOptions,
    Skip,
    digest,
    id_in,
)
from resonance_worker.importers.report import MOST_NOTICES, ImportReport
from resonance_worker.importers.staging import UNDATED, Owner, Staged, Staging

DEFAULT = "default"
MOST_SPELLINGS = 100_000
_EACH_ACCOUNT = "Pass --column user=user_id to give each account its own memory"
REPEATS = "repeats within the import"


class ImportReader:
    """`warn` is told at once of what may pool users, while nothing is stored yet."""

    def __init__(
        self,
        staging: Staging,
        report: ImportReport,
        options: ReadOptions,
        *,
        require_user: bool,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._warn = warn
        self._warned: set[str] = set()
        self._latest_account: tuple[str, str] | None = None
        self._staging = staging
        self._report = report
        self._options = options
        self._mask = options.masker
        self._require_user = require_user
        self._first_agent: str | None = None
        self._spellings: dict[tuple[str, str], str] = {}

    def read(self, path: Path, progress: Callable[[], None] = lambda: None) -> None:
        for file, item in self._items(path):
            if isinstance(item, Entry):
                self._check_account(item.data.get("account"), clean(file))
            self._take(clean(file), item)
            progress()

    def _check_account(self, account: str | None, file: str) -> None:
        """A chat program's id for its user names no memory. But an administrator's export holds many."""
        if not account or "user" in self._options.columns or (self._options.reassign and self._options.user):
            return
        earlier, earlier_file = self._latest_account or (account, file)
        self._latest_account = account, file
        if account != earlier and file == earlier_file:
            raise InvalidInputError(
                f"{file} holds the chats of a second account, so nothing was imported. {_EACH_ACCOUNT}, or "
                "--user NAME --reassign to pool them."
            )
        if account != earlier:
            self._warn_once(f"The files are of several accounts, and all go to one user. {_EACH_ACCOUNT}.")

    def _items(self, path: Path) -> Iterator[tuple[str, Item]]:
        if not user_folder.is_user_folder(path):
            return read_path(path, self._options, self._staging.counter)
        items = read_records(user_folder.read(path), self._options, self._staging.counter())
        return ((str(path), item) for item in items)

    def _take(self, file: str, item: Item) -> None:
        match item:
            case Skip(what, count):
                self._report.skip(what, count)
            case Notice(text):
                self._report.notice(f"{file}: {text}")
            case Problem(place, reason):
                self._report.problem(file, place, reason)
            case Entry():
                try:
                    self._stage(self._checked(item, file))
                except InvalidInputError as error:
                    self._report.problem(file, item.place, str(error))
                else:
                    self._note_format(item.format)

    def _note_format(self, format: str) -> None:
        if format not in self._report.formats:
            self._report.formats.append(format)

    def _checked(self, entry: Entry, file: str) -> Staged:
        data = dict(entry.data)
        agent = self._agent(data.pop("agent", None))
        if entry.kind == "parameters":
            return Staged(entry.kind, Owner(agent, ""), data, file, entry.place)
        owner = Owner(agent, self._owner("user", self._named_user(data), self._options.user))
        staged = Staged(entry.kind, owner, data, file, entry.place)
        if entry.kind in ("event", "document"):
            return self._event(staged)
        if entry.kind == "note" and self._mask.is_personal and isinstance(data["note"], dict):
            return staged._replace(data=data | {"note": self._mask.note(data["note"])})
        return self._fact(staged) if entry.kind == "fact" else staged

    def _named_user(self, data: dict[str, Any]) -> str | None:
        named, account = data.pop("user", None), data.pop("account", None)
        column, metadata = self._options.columns.get("user"), data.get("metadata") or data.get("details")
        metadata = metadata if isinstance(metadata, dict) else {}
        if column and column.startswith(IN_METADATA):
            named = id_in(metadata.get(column.removeprefix(IN_METADATA)), column)
            if named is None and not self._options.user:
                raise InvalidInputError(f"It has no {quoted(column)}. Pass --user for such records.")
        elif (
            named is None
            and not self._options.reassign
            and (key := FieldNames.of(tuple(metadata)).taken.get("user"))
        ):
            self._warn_of_pooling(key)
        return named or (account if column else None)

    def _warn_of_pooling(self, key: str) -> None:
        self._warn_once(
            f"{quoted(IN_METADATA + key)} may say whose a record is, but all that name no user go to "
            f"{quoted(self._options.user or DEFAULT)}. To keep them apart, "
            f"pass --column user={IN_METADATA}{key[:40]}."
        )

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < MOST_NOTICES:
            self._warned.add(warning)
            self._report.notice(warning)
            self._warn(warning)

    def _agent(self, named: str | None) -> str:
        if self._options.only_agent is None:
            return self._owner("agent", named, self._options.agent)
        self._first_agent = self._first_agent or named
        if named not in (None, self._first_agent) and not self._options.reassign:
            raise InvalidInputError(
                "It is a second agent's, and --path holds one. Merge them with --agent default --reassign."
            )
        return self._options.only_agent

    def _owner(self, field: str, named: str | None, given: str | None) -> str:
        if given and named not in (None, given) and not self._options.reassign:
            self._report.notice(
                f"Records that name their own {field} kept it. Add --reassign to give all to --{field}."
            )
        chosen = given if given and self._options.reassign else named or given
        if chosen is None and field == "user" and self._require_user:
            raise InvalidInputError("It names no user, and RESONANCE_REQUIRE_USER is set. Pass --user.")
        return self._watched(field, check_id(chosen or DEFAULT, field))

    def _watched(self, field: str, name: str) -> str:
        """Ids are exact. Two that look alike are more often a slip of the keyboard than two people."""
        key = field, simplified(unicodedata.normalize("NFKC", name))
        if len(self._spellings) < MOST_SPELLINGS:
            self._spellings.setdefault(key, name)
        if (first := self._spellings.get(key, name)) != name:
            self._report.notice(f"{quoted(first)} and {quoted(name)} look alike, but are two {field}s.")
        return name

    def _event(self, staged: Staged) -> Staged:
        event = accept(staged.data, agent=staged.owner.agent, user=staged.owner.user, mask=self._mask)
        said = [(message["role"], message["content"]) for message in event["messages"]]
        at = parse_time(event["at"]) if staged.data.get("at") else UNDATED
        return staged._replace(data=dict(event), key=event["id"], digest=digest(said), at=at)

    def _fact(self, staged: Staged) -> Staged:
        content = clean(staged.data["content"])
        data = self._mask.note(staged.data | {"content": content})
        return staged._replace(data=data, key=check_id(data["id"], "id"), digest=digest(data["content"]))

    def _stage(self, entry: Staged) -> None:
        earlier = self._staging.add(entry)
        if earlier and earlier.digest != entry.digest:
            if entry.kind == "document":
                raise InvalidInputError(
                    f"It would replace {earlier.file}, which has the same id. "
                    "Name the folder that holds both, or ingest each with its own --id-prefix."
                )
            where = earlier.place if earlier.file == entry.file else f"{earlier.file}, {earlier.place}"
            raise InvalidInputError(f"Its id is that of a different record, at {where}. Give it its own.")
        if earlier:
            self._report.skip(REPEATS)
