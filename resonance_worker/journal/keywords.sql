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
