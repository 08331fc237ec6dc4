"""One line on each operation, for the OpenAPI schema."""

from collections.abc import Mapping

SUMMARIES: Mapping[str, str] = {
    "recall": "Find the associations, messages and notes that bear on a query",
    "context": "Build a block of text for a prompt",
    "stats": "Count what a memory holds",
    "users": "List an agent's users",
    "pending": "Wait for events to be stored",
    "generation": "Read a memory's generation",
    "advance": "Age a memory",
    "prune": "Remove faded associations",
    "expire": "Remove the text of old messages",
    "forget": "Erase a user, or one event, session, concept or note",
    "purge": "Remove erased bytes from the files now",
    "neighbourhood": "List a concept's associations, now and generations ahead",
    "sources": "List the messages behind a concept or an association",
    "interests": "List a memory's strongest concepts",
    "parameters": "Read an agent's parameters",
    "configure": "Set an agent's parameters",
    "verify": "Compare the indexes with the journal",
    "rebuild": "Make the indexes again from the journal",
    "export": "Page through a memory's events",
    "export/edges": "Page through a memory's associations",
    "notes/add": "Add a note",
    "notes/search": "List or search notes",
    "notes/update": "Change a note",
    "notes/delete": "Delete a note",
}
