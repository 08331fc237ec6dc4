"""Seeded events and erasures, with a ledger of the messages that must survive them."""

from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from producer.contract.events import Event, accept
from producer.contract.times import format_time, stamp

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


class Key(NamedTuple):
    agent: str
    user: str
    event: str
    message: str


@dataclass
class Story:
    random: Random
    sent: list[Event] = field(default_factory=list)
    surviving: dict[Key, tuple[str, str]] = field(default_factory=dict)
    """The session and text of each message."""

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

    def _sentence(self) -> str:
        a, b, c = self.random.choices(NOUNS, weights=[1 / rank for rank in range(1, len(NOUNS) + 1)], k=3)
        verb, place = self.random.choice(VERBS), self.random.choice(PLACES)
        return f"We {verb} the {a} and the {b} {place} the {c}."

    def next_erasure(self, kind: str, *, recent: bool) -> dict[str, Any]:
        """The arguments of a `forget`. A recent one races with events that are still on their way."""
        keys = list(self.surviving)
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
        return {"agent": key.agent, "user": key.user, "submitted": format_time(stamp()), **selector}


def _matches(selector: dict[str, str], key: Key, session: str, text: str) -> bool:
    return (
        selector.get("session", session) == session
        and selector.get("event_id", key.event) == key.event
        and selector.get("concept", "") in text
    )
