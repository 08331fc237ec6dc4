"""Operations for reading a memory with no query: its sessions, one conversation, and its documents."""

import re
from sqlite3 import Connection

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import limits
from resonance_worker.journal import conversations, memories, unlinked
from resonance_worker.journal.conversations import Document, Session, ShownMessage
from resonance_worker.language.terms import light_terms, terms
from resonance_worker.operations.base import Access, Call, Id, Operation, UserRequest
from resonance_worker.operations.browsing import Limit, Offset
from resonance_worker.operations.recall import Text

_WORD = re.compile(r"\w+")
_BESIDE = 20_000
"""Characters of each message but the one that was asked for, which is whole."""


class PageRequest(UserRequest):
    limit: Limit = 20
    offset: Offset = 0


class Sessions(TypedDict):
    sessions: list[Session]
    total: int


def list_sessions(call: Call, request: PageRequest) -> Sessions:
    with call.stores.journal.read() as db:
        if (memory := memories.find(db, request.user)) is None:
            return {"sessions": [], "total": 0}
        page, total = conversations.sessions(db, memory.id, limit=request.limit, offset=request.offset)
    return {"sessions": page, "total": total}


class Documents(TypedDict):
    documents: list[Document]
    total: int


def list_documents(call: Call, request: PageRequest) -> Documents:
    with call.stores.journal.read() as db:
        if (memory := memories.find(db, request.user)) is None:
            return {"documents": [], "total": 0}
        page, total = conversations.documents(db, memory.id, limit=request.limit, offset=request.offset)
    return {"documents": page, "total": total}


class ConversationRequest(UserRequest):
    event_id: Id
    message_id: Id | None = Field(None, description="Without it, the event's first message.")
    limit: int = Field(50, ge=1, le=200, strict=True)
    offset: Offset | None = Field(None, description="Without it, the page that holds that message.")
    query: Text = Field("", description="Each message lists the words that it shares with this.")


class ReadMessage(ShownMessage):
    """`unlinked` counts the earlier messages that a caller has said it does not revise."""

    cut: bool
    matched: list[str]
    unlinked: int


class Conversation(TypedDict):
    """`messages` start at `offset` among the session's `total`, and are empty if there is no such message."""

    messages: list[ReadMessage]
    offset: int
    total: int


def read_conversation(call: Call, request: ConversationRequest) -> Conversation:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        asked = conversations.find(db, memory.id, request.event_id, request.message_id) if memory else None
        if memory is None or asked is None:
            return {"messages": [], "offset": 0, "total": 0}
        rows = conversations.around(db, asked)
        holding = rows.index(asked) // request.limit * request.limit
        start = holding if request.offset is None else request.offset
        wanted = set(terms(request.query)) - light_terms()
        messages = [
            _read(db, memory.id, row, wanted, limits.MAX_MESSAGE_BYTES if row == asked else _BESIDE)
            for row in rows[start : start + request.limit]
        ]
    return {"messages": messages, "offset": start, "total": len(rows)}


def _read(db: Connection, memory: int, row: int, wanted: set[str], characters: int) -> ReadMessage:
    (message,) = conversations.shown(db, [row], characters=characters + 1)
    text = message["text"] or ""
    words = set(_WORD.findall(text)) if wanted else ()
    return {
        **message,
        "text": message["text"] and text[:characters],
        "cut": len(text) > characters,
        "matched": sorted(word for word in words if not wanted.isdisjoint(terms(word))),
        "unlinked": len(unlinked.of_message(db, memory, message["event_id"], message["id"])),
    }


OPERATIONS = [
    Operation(
        "browse/sessions",
        "List a memory's sessions, newest first",
        PageRequest,
        Sessions,
        list_sessions,
        access=Access.READ,
    ),
    Operation(
        "browse/conversation",
        "Read the messages around one message",
        ConversationRequest,
        Conversation,
        read_conversation,
        access=Access.READ,
    ),
    Operation(
        "browse/documents",
        "List a memory's documents, newest first",
        PageRequest,
        Documents,
        list_documents,
        access=Access.READ,
    ),
]
