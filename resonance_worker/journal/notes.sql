-- Notes. Messages are named here by the caller's ids, not by row, so that an exported note can be
-- restored before or after the events that it came from.

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    key TEXT NOT NULL,                             -- the note's public id
    kind TEXT NOT NULL,
    category TEXT,
    confidence REAL NOT NULL,
    importance REAL NOT NULL,
    points INTEGER NOT NULL,
    reinforcements INTEGER NOT NULL,
    origin TEXT NOT NULL,
    subject TEXT,                                  -- of the notes on one subject, only the latest is current
    claim TEXT,                                    -- what it says of its subject
    current INTEGER NOT NULL,
    completed INTEGER NOT NULL,
    session TEXT,                                  -- this and the next three follow its latest statement
    event TEXT,
    at INTEGER NOT NULL,
    submitted INTEGER NOT NULL,
    edited INTEGER NOT NULL,                       -- when a caller last changed it, or 0
    corrected INTEGER NOT NULL,                    -- when a caller last changed its claim, or 0
    fades_from INTEGER,                            -- decay is counted from here; NULL if it does not fade
    tags TEXT NOT NULL,                            -- a JSON array
    details TEXT NOT NULL,                         -- a JSON object
    content TEXT NOT NULL,
    context TEXT,
    UNIQUE (memory, key)
);
CREATE INDEX notes_on_subject ON notes (memory, subject, claim) WHERE subject IS NOT NULL;
CREATE INDEX notes_of_kind ON notes (memory, kind, at);
CREATE INDEX notes_that_fade ON notes (fades_from) WHERE fades_from IS NOT NULL;
CREATE INDEX notes_to_recall ON notes (memory, importance, at)
    WHERE current AND NOT completed AND origin != 'scheduler';

CREATE TABLE note_vectors (note INTEGER PRIMARY KEY, vector BLOB NOT NULL);

-- Keyword terms, and tags with a leading '#'.
CREATE TABLE note_terms (
    memory INTEGER NOT NULL,
    term TEXT NOT NULL,
    note INTEGER NOT NULL,
    PRIMARY KEY (memory, term, note)
) WITHOUT ROWID;
CREATE INDEX note_terms_of_note ON note_terms (note);

-- Each time that a note was said. A note lasts as long as one of them does. The scheduler's summaries have
-- none: they rest on all of their day's messages.
CREATE TABLE statements (
    memory INTEGER NOT NULL,
    event TEXT NOT NULL,                           -- '' for a caller's write
    key TEXT NOT NULL,                             -- the id of the message, or of the write
    note INTEGER NOT NULL,
    session TEXT,
    at INTEGER NOT NULL,
    submitted INTEGER NOT NULL,
    position INTEGER NOT NULL,                     -- orders what was said within one event
    PRIMARY KEY (memory, event, key, note)
) WITHOUT ROWID;
CREATE INDEX statements_of_note ON statements (note, at, submitted, position);

-- What a message has gathered since it was stored.
CREATE TABLE marks (
    memory INTEGER NOT NULL,
    event TEXT NOT NULL,
    message TEXT NOT NULL,
    points INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0,            -- a caller changed its notes, so extraction leaves them be
    PRIMARY KEY (memory, event, message)
) WITHOUT ROWID;

CREATE TABLE message_tags (
    memory INTEGER NOT NULL,
    event TEXT NOT NULL,
    message TEXT NOT NULL,
    tag TEXT NOT NULL,
    inherited INTEGER NOT NULL,                    -- 1 if it came from earlier turns of the session
    PRIMARY KEY (memory, event, message, tag)
) WITHOUT ROWID;
CREATE INDEX messages_with_tag ON message_tags (memory, tag);

-- Days, counted from the epoch, whose messages have changed since they were last summarised.
CREATE TABLE unsummarised (day INTEGER NOT NULL, memory INTEGER NOT NULL, PRIMARY KEY (day, memory)) WITHOUT ROWID;
