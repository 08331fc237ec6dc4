-- A zone is an IANA name or an offset such as +05:30. No row is rewritten.

-- The user's default.
ALTER TABLE memories ADD COLUMN time_zone TEXT;

-- The zone that the event was read in: its own, or the user's default at the time. NULL if there was neither.
ALTER TABLE events ADD COLUMN time_zone TEXT;

-- That zone's lead on UTC at `at`, in microseconds. Kept, so that a new zone database cannot move an event
-- out of the day whose summary quotes it, where erasure would miss it.
ALTER TABLE events ADD COLUMN utc_offset INTEGER NOT NULL DEFAULT 0;

CREATE INDEX events_with_zone ON events (memory, at, submitted) WHERE time_zone IS NOT NULL;
