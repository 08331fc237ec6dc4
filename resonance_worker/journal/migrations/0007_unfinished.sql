-- No row is rewritten.

-- The messages of long events that a worker left for the store to finish.
CREATE TABLE unfinished (
    message INTEGER PRIMARY KEY,
    memory INTEGER NOT NULL,
    start INTEGER,                                 -- where embedding goes on; NULL if it is done
    unread INTEGER NOT NULL                        -- 1 until its concepts and notes have been found
);
CREATE INDEX unfinished_of_memory ON unfinished (memory);
