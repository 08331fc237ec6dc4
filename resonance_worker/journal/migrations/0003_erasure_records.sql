-- No row is rewritten.

-- When a tombstone was written: by the store's clock, and by the uptime of the machine's boot that is
-- numbered `boot`. They tell when that really was, if `until` came from a wrong clock. NULL in older rows.
ALTER TABLE tombstones ADD COLUMN written INTEGER;
ALTER TABLE tombstones ADD COLUMN boot INTEGER;
ALTER TABLE tombstones ADD COLUMN uptime INTEGER;

-- One row for each erasure. It holds no text, and nothing of the selector but its kind.
CREATE TABLE erasures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    selector TEXT NOT NULL,
    subject BLOB,                                  -- a salted hash of the user; NULL if it was of many
    events INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    notes INTEGER NOT NULL,
    associations INTEGER NOT NULL,
    concepts INTEGER NOT NULL,
    purged INTEGER                                 -- when its bytes had left the agent's files
);
CREATE INDEX erasures_of_subject ON erasures (subject);
CREATE INDEX erasures_to_purge ON erasures (id) WHERE purged IS NULL;
