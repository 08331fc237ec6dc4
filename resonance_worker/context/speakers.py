"""Saying whose words a message is, so that a reader never takes a colleague's for the user's."""

from producer.contract.documents import DOCUMENT, citation
from resonance_worker.context.quoting import quoted
from resonance_worker.context.render import word
from resonance_worker.journal.episodes import MessageRow


def speaker(message: MessageRow, asker: str) -> str:
    return _who(message, asker) + place(message.memory, asker)


def place(memory: str, asker: str) -> str:
    return "" if memory == asker else f" in {quoted(memory)}"


def _who(message: MessageRow, asker: str) -> str:
    if message.title is not None:
        return _named(DOCUMENT, citation(message.title, message.name))
    role = word(message.role)
    if (message.author or message.memory) == asker:
        return _named(role, message.name)
    if message.role == "user":
        return _named(_named("other user", message.author), message.name)
    return _named(role, message.name) + (f" to {quoted(message.author)}" if message.author else "")


def _named(label: str, name: str | None) -> str:
    return f"{label} {quoted(name)}" if name else label
