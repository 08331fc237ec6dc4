"""Seeded events, histories and erasures, with a ledger of the messages that must survive them."""

from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from producer.contract.conversation import raw_events
from producer.contract.events import Event, accept
from producer.contract.times import format_time, stamp_after_all

AGENTS = ("harbour", "orchard", "workshop")
USERS = ("ana", "bo", "chen", "dara")

# No word is part of another, or has another's lemma, so it is plain which messages mention a concept.
NOUNS = (  # noqa: SIM905
    "walrus heron kettle lantern anchor violin compass hammer ladder saddle barrel candle glacier meadow "
    "tractor trumpet pillow bicycle chimney cabbage dolphin engine fountain garden helmet island jacket "
    "kitchen lemon magnet necklace ocean parrot quilt rabbit shovel tunnel umbrella village wagon yacht "
    "zebra balcony cactus dentist elephant falcon giraffe hospital igloo"
).split()
PLACES = ("near", "behind", "beside", "under", "opposite")
VERBS = ("saw", "painted", "photographed", "mentioned", "described", "sketched")
OPEN_CHATS = 4
MOST_TURNS = 8


class Key(NamedTuple):
    agent: str
    user: str
    event: str
    message: str


@dataclass
class Chat:
    """A conversation whose whole history is passed at every turn."""

    agent: str
    user: str
    session: str
    history: list[dict[str, str]] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)

    def exchanges(self) -> list[dict[str, Any]]:
        """What a producer that has not seen this history sends for it."""
        return raw_events(self.history, user=self.user, session=self.session)


@dataclass
class Story:
    random: Random
    sent: list[Event] = field(default_factory=list)
    surviving: dict[Key, tuple[str, str]] = field(default_factory=dict)
    """The session and text of each message."""
    chats: list[Chat] = field(default_factory=list)
    turns: int = 0

    @property
    def events(self) -> int:
        return len(self.sent) + self.turns

    def next_event(self) -> Event:
        number = len(self.sent)
        # The first agent is the busiest, and a few nouns are common, so some edges last while others fade.
        agent = self.random.choices(AGENTS, weights=(6, 3, 1))[0]
        roles = ("user", "assistant")[: self.random.randint(1, 2)]
        raw = {
            "id": f"e{number}",
            "user": self.random.choice(USERS),
            "session": f"s{number // 40}",
            "messages": [
                {"id": f"{role}{number}", "role": role, "content": self._sentence()} for role in roles
            ],
        }
        event = accept(raw, agent=agent)
        self.sent.append(event)
        for message in event["messages"]:
            self.surviving[Key(agent, event["user"], event["id"], message["id"])] = (
                raw["session"],
                message["content"],
            )
        return event

    def next_chat(self) -> Chat:
        """One of the open chats, with a turn added."""
        ongoing = [chat for chat in self.chats if len(chat.history) < 2 * MOST_TURNS]
        if len(ongoing) < OPEN_CHATS:
            chat = Chat(self.random.choice(AGENTS), self.random.choice(USERS), f"chat{len(self.chats)}")
            self.chats.append(chat)
        else:
            chat = self.random.choice(ongoing)
        self.add_turn(chat)
        return chat

    def add_turn(self, chat: Chat) -> None:
        # The number keeps an exchange from repeating an erased one, which would rightly land.
        asked, answered = f"Turn {self.turns}. {self._sentence()}", self._sentence()
        chat.history += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
        self.turns += 1
        event = accept(chat.exchanges()[-1], agent=chat.agent)
        for message in event["messages"]:
            chat.keys.append(Key(chat.agent, chat.user, event["id"], message["id"]))
            self.surviving[chat.keys[-1]] = (chat.session, message["content"])

    def erased_chats(self) -> list[Chat]:
        """Those that have lost a message to an erasure."""
        return [chat for chat in self.chats if any(key not in self.surviving for key in chat.keys)]

    def _sentence(self) -> str:
        a, b, c = self.random.choices(NOUNS, weights=[1 / rank for rank in range(1, len(NOUNS) + 1)], k=3)
        verb, place = self.random.choice(VERBS), self.random.choice(PLACES)
        return f"We {verb} the {a} and the {b} {place} the {c}."

    def next_erasure(self, kind: str, *, recent: bool, chat: Chat | None = None) -> dict[str, Any]:
        """The arguments of a `forget`. A recent one races with events that are still on their way."""
        keys = [key for key in chat.keys if key in self.surviving] if chat else list(self.surviving)
        key = self.random.choice(keys[-50:] if recent else keys[: len(keys) // 2 + 1])
        session, text = self.surviving[key]
        selector = {
            "user": {},
            "session": {"session": session},
            "event": {"event_id": key.event},
            "concept": {"concept": text.removesuffix(".").split()[-1]},
        }[kind]
        self.surviving = {
            other: said
            for other, said in self.surviving.items()
            if other[:2] != key[:2] or not _matches(selector, other, *said)
        }
        return {"agent": key.agent, "user": key.user, "submitted": format_time(stamp_after_all()), **selector}


def _matches(selector: dict[str, str], key: Key, session: str, text: str) -> bool:
    return (
        selector.get("session", session) == session
        and selector.get("event_id", key.event) == key.event
        and selector.get("concept", "") in text
    )
