"""The journal's schema, as numbered SQL scripts. Script N takes a journal from format N - 1 to format N.

A released script never changes, since journals that have run it would not run it again.
"""

from pathlib import Path
from sqlite3 import Connection

APPLICATION_ID = int.from_bytes(b"RSNC")
SCRIPTS = sorted(Path(__file__).parent.glob("*.sql"))


def latest_format() -> int:
    return len(SCRIPTS)


def migrate(db: Connection, held_format: int) -> None:
    """Run the scripts after `held_format`, each in one transaction. An empty file has format 0."""
    for number, script in enumerate(SCRIPTS[held_format:], held_format + 1):
        try:
            db.executescript(
                f"BEGIN IMMEDIATE;\n{script.read_text('utf-8')}\n;"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}; COMMIT;"
            )
        finally:
            db.rollback()
