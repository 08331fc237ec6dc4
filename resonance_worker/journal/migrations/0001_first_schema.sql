-- The journal. Times are microseconds since the epoch, UTC.
-- AUTOINCREMENT keeps an erased row's id from being reused while an index still holds it.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user TEXT NOT NULL UNIQUE,
    generation INTEGER NOT NULL DEFAULT 0,
    pruned_generation INTEGER NOT NULL DEFAULT 0,  -- edges that expired before it are out of the graph
    active INTEGER NOT NULL DEFAULT 0,             -- 1 if an event has landed since the last advance
    events INTEGER NOT NULL DEFAULT 0,
    messages INTEGER NOT NULL DEFAULT 0,           -- this and the next two count only text that is kept
    passages INTEGER NOT NULL DEFAULT 0,
    terms INTEGER NOT NULL DEFAULT 0,
    erasures INTEGER NOT NULL DEFAULT 0            -- rises whenever rows go or change, so caches can tell
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    key TEXT NOT NULL,                             -- the caller's event id
    session TEXT,
    at INTEGER NOT NULL,
    submitted INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    metadata TEXT NOT NULL,                        -- a JSON object
    context TEXT NOT NULL,                         -- JSON pairs that the agent was given
    pairs BLOB NOT NULL,                           -- counted pairs: concept ids as little-endian uint32
    UNIQUE (memory, key)
);
CREATE INDEX events_in_session ON events (memory, session, at, submitted);
CREATE INDEX events_in_time ON events (memory, at, submitted);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    event INTEGER NOT NULL,
    position INTEGER NOT NULL,
    key TEXT NOT NULL,                             -- the caller's message id
    role TEXT NOT NULL,
    name TEXT,
    concepts BLOB NOT NULL,                        -- concept ids as little-endian uint32
    periods TEXT NOT NULL,                         -- JSON [from, until) pairs that the text refers to
    terms TEXT NOT NULL,                           -- keyword terms, in order, separated by spaces
    content TEXT                                   -- NULL once retention has removed it
);
CREATE INDEX messages_of_event ON messages (event, position);
CREATE INDEX messages_of_memory ON messages (memory);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    message INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    vector BLOB NOT NULL                           -- unit length, little-endian float16
);
CREATE INDEX passages_of_message ON passages (message);
CREATE INDEX passages_of_memory ON passages (memory);

CREATE TABLE concepts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (memory, name)
);

CREATE TABLE mentions (
    concept INTEGER NOT NULL,
    message INTEGER NOT NULL,
    PRIMARY KEY (concept, message)
) WITHOUT ROWID;

-- The sum of events.pairs, with a < b. An edge is live while expires >= its memory's generation.
CREATE TABLE edges (
    memory INTEGER NOT NULL,
    a INTEGER NOT NULL,
    b INTEGER NOT NULL,
    activations INTEGER NOT NULL,
    last_generation INTEGER NOT NULL,
    strength REAL NOT NULL,
    expires INTEGER NOT NULL,
    revision INTEGER NOT NULL,                     -- meta.edge_revision when it last changed
    PRIMARY KEY (memory, a, b)
) WITHOUT ROWID;

-- Advances asked for by id, so that a retried request advances once.
CREATE TABLE advances (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

-- A write that matches a digest and was submitted at or before `until` is dropped.
CREATE TABLE tombstones (digest BLOB PRIMARY KEY, until INTEGER NOT NULL) WITHOUT ROWID;

-- Which messages hold a term. A token is "<memory id>:<term>", so no list is shared between users.
-- A rowid is the message's id shifted left by 4 bits, plus its length class: see keywords.py.
CREATE VIRTUAL TABLE keywords USING fts5 (
    tokens, content = '', columnsize = 0, detail = none, tokenize = "ascii tokenchars ':.+#'"
);

-- How many messages hold a term. FTS5 could tell only by reading the term's whole list.
CREATE TABLE keyword_counts (
    memory INTEGER NOT NULL,
    term TEXT NOT NULL,
    messages INTEGER NOT NULL,
    PRIMARY KEY (memory, term)
) WITHOUT ROWID;

-- Lets recall list a memory's speakers without reading its messages.
CREATE INDEX messages_by_speaker ON messages (memory, name) WHERE name IS NOT NULL AND role != 'tool';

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

INSERT INTO meta VALUES ('salt', json_quote(hex(randomblob(16))));
