"""The memories and questions on which recall is fitted and measured."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.true_now import cases, year
from resonance import ResonanceMemory
from resonance_worker.language.terms import terms

CHAT = "chat"
PROBES = "probes"
PEOPLE = "people"
NOT_FOR_FITTING = "million"
_CHAT_FILE = Path(__file__).with_name("recall_chat.txt")
_PROBES_EACH = 60
_STRANGERS = 25
_ONE_SOURCE = ("beam", NOT_FOR_FITTING)
_THINGS = ("printer", "invoice export", "login page", "backup job", "mobile app", "card reader")
_TROUBLES = ("keeps crashing", "is very slow", "shows an error", "stopped working", "lost my data")
_ENQUIRIES = (
    "What happened with my ticket {code}?",
    "Is {code} the one that {trouble}?",
    "Any news on {code}?",
)


@dataclass(frozen=True)
class Question:
    """With no evidence, nothing in the memory bears on it."""

    query: str
    at: str
    evidence: frozenset[str]
    kind: str
    family: str
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Conversation:
    """One memory. Its family is its name up to the last hyphen."""

    name: str
    events: list[dict]
    questions: list[Question]

    @property
    def family(self) -> str:
        return self.name.rpartition("-")[0] or self.name

    @property
    def messages(self) -> list[dict]:
        return [message for event in self.events for message in event["messages"]]

    def open(self, folder: Path) -> ResonanceMemory:
        """With default settings. Events that `folder` holds from an earlier run are not extracted again."""
        memory = ResonanceMemory(folder / self.name)
        if memory.stats()["events"] < len(self.events):
            memory.remember_many({**event, "agent": "default", "user": "default"} for event in self.events)
        return memory


def load(data: Path) -> list[Conversation]:
    """Each folder of `data` that has `events.jsonl` and `questions.jsonl`, then those of our own making."""
    folders = sorted(path.parent for path in data.glob("*/questions.jsonl"))
    if not folders:
        raise SystemExit(
            f"{data} has no folder with events.jsonl and questions.jsonl. See benchmarks/README.md."
        )
    return [*map(labelled, folders), *chats(), *_people(data), _tickets(1), _tickets(2)]


def strangers(conversation: Conversation, every: Sequence[Conversation]) -> list[Question]:
    """Questions of the other labelled sets, as many of each. Some are on a topic that this memory has too."""
    if all(question.family == PROBES for question in conversation.questions):
        return []
    alike = _ONE_SOURCE if conversation.family in _ONE_SOURCE else (conversation.family,)
    # The people's memories hold other sets' chat, and their own questions are such as anybody may ask.
    alike += ("locomo", "longmemeval") * (conversation.family == PEOPLE)
    ours = (*alike, PEOPLE, CHAT, PROBES, NOT_FOR_FITTING)
    by_family: dict[str, list[Question]] = {}
    for question in (question for other in every for question in other.questions):
        if question.family not in ours:
            by_family.setdefault(question.family, []).append(question)
    source = random.Random(conversation.name)
    chosen = (source.sample(asked, min(len(asked), _STRANGERS)) for asked in by_family.values())
    return [replace(question, evidence=frozenset(), needs=()) for some in chosen for question in some]


def labelled(folder: Path) -> Conversation:
    conversation = Conversation(folder.name, _lines(folder / "events.jsonl"), [])
    for one in _lines(folder / "questions.jsonl"):
        evidence = frozenset(one["evidence"])
        conversation.questions.append(
            Question(
                one["query"],
                one["at"],
                evidence,
                one["kind"],
                conversation.family,
                tuple(one.get("needs", ())),
            )
        )
    conversation.questions.extend(_probes(conversation))
    return conversation


def _people(data: Path) -> Iterator[Conversation]:
    """The development cases of `benchmarks.true_now`: short questions on terse facts, among others' chat."""
    if not any(data.glob("locomo-*/events.jsonl")) or not any(data.glob("longmemeval-*/events.jsonl")):
        return
    families = year.background(data)
    for person, own in cases.load(cases.SPLITS["development"]).items():
        questions = [
            Question(
                case.fields["query"], year.END.isoformat(), frozenset(map(case.id, fields)), case.kind, PEOPLE
            )
            for case in own
            if (
                fields := {"revision": case.said, "revision-miss": ["earlier"], "relation": ["later"]}.get(
                    case.kind
                )
            )
        ]
        yield Conversation(f"{PEOPLE}-{person}", year.year(person, own, families), questions)


def _lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _probes(conversation: Conversation) -> Iterator[Question]:
    """Searches for a message by its own words, whoever said it and however long it is.

    The labelled questions mostly want one kind of message. Fitted on them alone, the ranker would prefer
    that kind even to an exact match.
    """
    source = random.Random(conversation.name)
    held = {message["id"]: set(terms(message["content"])) for message in conversation.messages}
    counts = Counter(term for found in held.values() for term in found)
    at = max(event["at"] for event in conversation.events)
    for index, message in enumerate(source.sample(conversation.messages, min(_PROBES_EACH, len(held)))):
        words = re.findall(r"[^\W_][\w'-]*", message["content"])
        kind, query = (
            ("fragment", _fragment(words, source))
            if index % 2
            else ("rare words", _rare(words, counts, source))
        )
        wanted = set(terms(query))
        holders = frozenset(id for id, found in held.items() if wanted <= found)
        if wanted and 0 < len(holders) <= 2:
            yield Question(query, at, holders, kind, PROBES)


def _fragment(words: list[str], source: random.Random) -> str:
    start = source.randrange(max(1, len(words) - 8))
    return " ".join(word for word in words[start : start + 9] if source.random() < 0.8)


def _rare(words: list[str], counts: Counter, source: random.Random) -> str:
    rarest = sorted(
        (word for word in dict.fromkeys(words) if terms(word)), key=lambda word: counts[terms(word)[0]]
    )[:5]
    return " ".join(source.sample(rarest, min(len(rarest), source.randint(1, 3))))


def _tickets(seed: int) -> Conversation:
    """Look-alike messages that differ in an identifier, asked for in words that fit the others better."""
    source, at = random.Random(seed), "2025-03-01T09:00:00Z"
    conversation = Conversation(f"tickets-{seed}", [], [])
    for index, number in enumerate(source.sample(range(3000, 3400), 100)):
        code = source.choice(("PX-{}", "INC{}", "#{}", "v2.{}")).format(number)
        thing, trouble = source.choice(_THINGS), source.choice(_TROUBLES)
        texts = [f"The {thing} {trouble}.", f"I have looked at the {thing}, and it should work now."]
        holder = index % 2
        texts[holder] += f" The reference is {code}."
        conversation.events.append(_exchange(f"t{index} | {texts[0]} | {texts[1]}", minute=index // 2))
        if index % 5 == 0:
            query = source.choice(_ENQUIRIES).format(code=code, trouble=source.choice(_TROUBLES))
            evidence = frozenset([f"t{index}.{'ua'[holder]}"])
            conversation.questions.append(Question(query, at, evidence, "identifier", PROBES))
    return conversation


def chats() -> list[Conversation]:
    found: list[Conversation] = []
    for line in _CHAT_FILE.read_text("utf-8").splitlines():
        if line.startswith("="):
            found.append(Conversation(f"{CHAT}-{line[1:].strip()}", [], []))
        elif line.startswith("?"):
            query, evidence = line[1:].split("|")
            question = Question(
                query.strip(), "2025-03-02T09:00:00Z", frozenset(evidence.split()), CHAT, CHAT
            )
            found[-1].questions.append(question)
        elif line and not line.startswith("#"):
            found[-1].events.append(_exchange(line, minute=len(found[-1].events)))
    return found


def _exchange(line: str, *, minute: int) -> dict:
    label, *texts = map(str.strip, line.split("|"))
    messages = [
        {"id": f"{label}.{role[0]}", "role": role, "content": text}
        for role, text in zip(("user", "assistant"), texts, strict=True)
    ]
    return {"id": label, "at": f"2025-03-01T09:{minute:02}:00Z", "messages": messages}
