-- No row is rewritten.

-- In a shared memory, the user who contributed the event. NULL for the memory's own.
ALTER TABLE events ADD COLUMN author TEXT;

-- For an event that came from another memory, by sharing or merging: its id there. `key` differs from it
-- where that id was taken.
ALTER TABLE events ADD COLUMN sent_as TEXT;

-- A document's title, or '' if it has none. NULL for any other event.
ALTER TABLE events ADD COLUMN title TEXT;

CREATE INDEX events_by_author ON events (author, sent_as) WHERE sent_as IS NOT NULL;
CREATE INDEX events_sent_as ON events (memory, sent_as) WHERE sent_as IS NOT NULL;

-- The name of a document's section is its heading, and no speaker.
DROP INDEX messages_by_speaker;
CREATE INDEX messages_by_speaker ON messages (memory, name)
    WHERE name IS NOT NULL AND role != 'tool' AND role != 'document';

ALTER TABLE notes ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX notes_pinned ON notes (memory) WHERE pinned;

-- Events that were submitted for `subject`, a salted hash of a user, up to `until` belong to `memory`,
-- and have since `joined`. If that memory has been erased, they are dropped.
CREATE TABLE merges (
    subject BLOB NOT NULL,
    until INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    joined INTEGER NOT NULL,
    PRIMARY KEY (subject, until)
) WITHOUT ROWID;
