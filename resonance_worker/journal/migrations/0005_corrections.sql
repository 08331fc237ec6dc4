-- No row is rewritten.

-- When a caller last changed a note's words, or 0. `edited` also rises when it is completed, pinned or tagged.
ALTER TABLE notes ADD COLUMN reworded INTEGER NOT NULL DEFAULT 0;

-- When a caller said that a note no longer holds, or 0.
ALTER TABLE notes ADD COLUMN retired INTEGER NOT NULL DEFAULT 0;

-- 1 if a note of this message was forgotten, so that no summary may quote its event.
ALTER TABLE marks ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;

-- The earlier messages that a caller has said this one does not revise: a JSON array of fingerprints, or NULL.
ALTER TABLE marks ADD COLUMN unlinked TEXT;
CREATE INDEX marks_with_unlinked ON marks (memory) WHERE unlinked IS NOT NULL;
