-- Lets recall list a memory's speakers without reading its messages.
CREATE INDEX messages_by_speaker ON messages (memory, name) WHERE name IS NOT NULL AND role != 'tool';
