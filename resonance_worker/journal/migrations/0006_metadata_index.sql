-- No row is rewritten. The metadata of every event is read once.

-- Finds the events that a filter may pass. It holds each string, number and boolean under its top-level key,
-- or x'' for a key that has none. Keys and strings are cut short. Only the triggers below write to it.
CREATE TABLE metadata_values (
    memory INTEGER NOT NULL,
    key NOT NULL,                                  -- untyped, or the deletion below could not use the key
    value NOT NULL,
    event INTEGER NOT NULL,
    PRIMARY KEY (memory, key, value, event)
) WITHOUT ROWID;

-- SQLite has no procedures, so inserting into this empty view stands for a call.
CREATE VIEW metadata_changes (memory, event, metadata, added) AS SELECT 0, 0, '{}', 0 WHERE 0;

CREATE TRIGGER metadata_added INSTEAD OF INSERT ON metadata_changes WHEN new.added BEGIN
    INSERT INTO metadata_values
    SELECT DISTINCT new.memory, substr(held.key, 1, 64),
        CASE coalesce(leaf.type, held.type) WHEN 'text' THEN substr(coalesce(leaf.atom, held.atom), 1, 64)
        ELSE coalesce(leaf.atom, held.atom, x'') END, new.event
    FROM json_each(new.metadata) held
    LEFT JOIN json_tree(CASE WHEN held.atom IS NULL THEN held.value END) leaf ON leaf.atom IS NOT NULL;
END;

CREATE TRIGGER metadata_removed INSTEAD OF INSERT ON metadata_changes WHEN NOT new.added BEGIN
    DELETE FROM metadata_values WHERE memory = new.memory AND event = new.event AND (key, value) IN (
    SELECT substr(held.key, 1, 64),
        CASE coalesce(leaf.type, held.type) WHEN 'text' THEN substr(coalesce(leaf.atom, held.atom), 1, 64)
        ELSE coalesce(leaf.atom, held.atom, x'') END
    FROM json_each(new.metadata) held
    LEFT JOIN json_tree(CASE WHEN held.atom IS NULL THEN held.value END) leaf ON leaf.atom IS NOT NULL);
END;

CREATE TRIGGER event_inserted AFTER INSERT ON events WHEN new.metadata != '{}' BEGIN
    INSERT INTO metadata_changes VALUES (new.memory, new.id, new.metadata, 1);
END;

CREATE TRIGGER event_updated AFTER UPDATE OF id, memory, metadata ON events BEGIN
    INSERT INTO metadata_changes VALUES (old.memory, old.id, old.metadata, 0);
    INSERT INTO metadata_changes VALUES (new.memory, new.id, new.metadata, 1);
END;

CREATE TRIGGER event_deleted AFTER DELETE ON events WHEN old.metadata != '{}' BEGIN
    INSERT INTO metadata_changes VALUES (old.memory, old.id, old.metadata, 0);
END;

INSERT INTO metadata_changes SELECT memory, id, metadata, 1 FROM events WHERE metadata != '{}';

CREATE INDEX messages_of_other_roles ON messages (memory, role, event) WHERE role NOT IN ('user', 'assistant');
