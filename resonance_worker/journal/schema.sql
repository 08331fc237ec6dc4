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
