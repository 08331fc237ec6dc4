"""Reading events: their concepts and pairs, passages, keywords, dates and findings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from itertools import filterfalse, islice

from spacy.tokens import Doc

from producer.contract.events import Event
from producer.contract.messages import Message
from producer.contract.times import parse_time
from producer.contract.zones import zone_named
from resonance_worker.language import findings
from resonance_worker.language.concepts.mentions import ANSWER_BUDGET, USER_BUDGET, MentionFinder, packed
from resonance_worker.language.concepts.prose import MAX_LINE, unfenced_lines
from resonance_worker.language.dates import periods
from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings.reminders import due_in_zone
from resonance_worker.language.findings.sentence import own_part
from resonance_worker.language.gists import Gist, gists, is_table_or_log
from resonance_worker.language.terms import terms
from resonance_worker.rules import effort
from resonance_worker.rules.pairing import Mention, MessageMentions, Specificity, choose_pairs, without_echo
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction, Finding, Pair, Passage, Reading, Rest

INSTRUCTION_ROLES = ("system", "developer")
"""A prompt that is sent with every turn would strengthen itself, so these have no concepts."""

UNTAGGED_ROLES = (*INSTRUCTION_ROLES, "document")

FIRST_SHARE = effort.SECOND // 2
"""What a hurried extraction spends on one event's tagging, and again on its vectors."""
HURRIED_PARSED_CHUNKS = 4
ENDS_READ = 100_000
"""Of a message more than twice as long, the two ends give its concepts, findings and dates."""

MAX_CUES = 32
MAX_PARSED_CHUNKS = 32
MAX_FINDINGS = 200
EMBEDDING_BATCH = 64


@dataclass
class _Draft:
    """A message, filled in by one model after another. `question` is the user's last message before it."""

    message: Message
    position: int
    at: int
    zone: tzinfo
    question: "_Draft | None"
    title: str | None
    mentions: list[Mention] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    unembedded: int | None = None
    unread: bool = False

    @cached_property
    def text(self) -> str:
        content = self.message["content"]
        is_huge = len(content) > 2 * ENDS_READ
        return f"{content[:ENDS_READ]}\n\n{content[-ENDS_READ:]}" if is_huge else content

    @property
    def is_tagged(self) -> bool:
        return self.message["role"] not in UNTAGGED_ROLES and not self.unread

    @property
    def mentioned(self) -> MessageMentions:
        return MessageMentions(self.message["role"] == "user", self.mentions)

    def reading(self) -> Reading:
        told_of = periods(self.text, self.at, self.zone)
        labels = () if self.title is None else (self.title, self.message["name"] or "")
        words = terms("\n".join((*labels, self.message["content"])))
        rest = Rest(self.unembedded, self.unread) if self.unread or self.unembedded is not None else None
        return Reading(self.mentioned.concepts, self.passages, words, told_of, rest)


class Extractor:
    """Each model reads all events' messages in a row, since a call costs as much as a short message."""

    def __init__(self, finder: MentionFinder, lexicon: Lexicon, embed: Embed, embedder_name: str) -> None:
        self._finder = finder
        self._lexicon = lexicon
        self._embed = embed
        self._embedder_name = embedder_name

    def extract(self, events: Sequence[Event], *, hurried: bool = False) -> list[Extraction]:
        """If `hurried`, a long event gets all of its keywords but only so much of the models' time."""
        by_event = [list(_drafts(event)) for event in events]
        share = FIRST_SHARE if hurried else math.inf
        self._embed_passages(one for own in by_event for one in _first_gists(own, share) if one[1].text)
        for own in by_event:
            _leave_unread(own, share)
        most_parsed = HURRIED_PARSED_CHUNKS if hurried else MAX_PARSED_CHUNKS
        self._read([draft for own in by_event for draft in own], most_parsed)
        return [self._finish(event, own) for event, own in zip(events, by_event, strict=True)]

    def read(self, event: Event) -> Extraction:
        """Concepts and findings alone, for messages that a hurried extraction left unread."""
        drafts = list(_drafts(event))
        self._read(drafts, MAX_PARSED_CHUNKS)
        readings = [Reading(draft.mentioned.concepts, [], [], []) for draft in drafts]
        made_with = self._embedder_name, self._lexicon.fingerprint
        return Extraction(event, readings, [], *made_with, self._completed(drafts))

    def _embed_passages(self, waiting: Iterator[tuple[_Draft, Gist]]) -> None:
        while batch := list(islice(waiting, EMBEDDING_BATCH)):
            vectors = self._embed([gist.text for _, gist in batch]).astype("<f2")
            for (draft, gist), vector in zip(batch, vectors, strict=True):
                draft.passages.append(Passage(gist.start, gist.end, vector.tobytes()))

    def _read(self, drafts: Sequence[_Draft], most_parsed: int) -> None:
        tagged = [draft for draft in drafts if draft.is_tagged]
        self._read_users([draft for draft in tagged if draft.message["role"] == "user"], most_parsed)
        self._read_answers([draft for draft in tagged if draft.message["role"] != "user"])

    def _read_users(self, drafts: Sequence[_Draft], most_parsed: int) -> None:
        chunks = [self._finder.chunks(draft.text, USER_BUDGET) for draft in drafts]
        for draft, own, docs in zip(drafts, chunks, self._tagged(chunks), strict=True):
            draft.mentions = self._finder.mentions(docs)
            if self._finder.pipeline.parses_english:
                draft.findings = list(self._findings(draft, dict(zip(own, docs, strict=True)), most_parsed))

    def _read_answers(self, drafts: Sequence[_Draft]) -> None:
        chunks = [self._finder.chunks(draft.text, ANSWER_BUDGET, _cues(draft.question)) for draft in drafts]
        for draft, docs in zip(drafts, self._tagged(chunks), strict=True):
            draft.mentions = self._finder.mentions(docs)

    def _tagged(self, chunks: Sequence[list[str]]) -> Iterator[list[Doc]]:
        docs = self._finder.pipeline.tag(chunk for own in chunks for chunk in own)
        return (list(islice(docs, len(own))) for own in chunks)

    def _findings(self, draft: _Draft, tagged: dict[str, Doc], most: int) -> Iterator[Finding]:
        """These are read from the words as they were written, since quoting a remark disowns it."""
        pipeline, text = self._finder.pipeline, own_part(draft.text)
        lines = filterfalse(is_table_or_log, unfenced_lines(text))
        chunks = [text] if len(text) <= MAX_LINE else packed(lines)
        cued = filter(findings.worth_parsing, chunks)
        for chunk in islice(cued, most):
            doc = tagged.pop(chunk, None) or next(pipeline.tag([chunk]))
            yield from findings.find(
                pipeline.parse(doc),
                message=draft.position,
                at=draft.at,
                is_foreign=self._finder.is_other_language,
            )
        draft.unread = most < MAX_PARSED_CHUNKS and any(cued)

    def _finish(self, event: Event, drafts: Sequence[_Draft]) -> Extraction:
        return Extraction(
            event=event,
            readings=[draft.reading() for draft in drafts],
            pairs=self._pairs(event, [draft.mentioned for draft in drafts]),
            embedder=self._embedder_name,
            lexicon=self._lexicon.fingerprint,
            findings=self._completed(drafts),
        )

    def _completed(self, drafts: Sequence[_Draft]) -> list[Finding]:
        found = [due_in_zone(one, draft.at, draft.zone) for draft in drafts for one in draft.findings]
        return findings.complete(found[:MAX_FINDINGS], self._embed) if found else []

    def _pairs(self, event: Event, messages: Sequence[MessageMentions]) -> list[Pair]:
        if "pairs" in event:
            return [(a, b) for a, b in event["pairs"]]
        pairs = choose_pairs(messages, limit=self._lexicon.max_pairs)
        return without_echo(pairs, messages, {(a, b) for a, b in event["context"]})


def _drafts(event: Event) -> Iterator[_Draft]:
    at, zone, question = parse_time(event["at"]), zone_named(event.get("time_zone")), None
    for position, message in enumerate(event["messages"]):
        draft = _Draft(message, position, at, zone, question, event.get("title"))
        question = draft if message["role"] == "user" else question
        yield draft


def _by_priority(drafts: Sequence[_Draft]) -> list[_Draft]:
    """The last answer of an agent's long run says more than its tools did."""
    return sorted(drafts, key=lambda draft: draft.message["role"] not in ("user", "assistant"))


def _leave_unread(drafts: Sequence[_Draft], share: float) -> None:
    for draft in _by_priority([draft for draft in drafts if draft.is_tagged]):
        draft.unread = share <= 0
        share -= effort.tagging(len(draft.text))


def _first_gists(drafts: Sequence[_Draft], share: float) -> Iterator[tuple[_Draft, Gist]]:
    """Those that `share` pays for: every message's first, and then the others."""
    coming = [(draft, gists(draft.message, draft.title)) for draft in _by_priority(drafts)]
    for most in (1, None):
        for draft, own in coming:
            for gist in islice(own, most) if draft.unembedded is None else ():
                if share <= 0:
                    draft.unembedded = gist.start
                    break
                share -= effort.embedding(len(gist.text))
                yield draft, gist


def _cues(question: _Draft | None) -> list[str]:
    """What to look for in the rest of a long answer: the words of what the user asked about."""
    mentions = question.mentions if question else []
    specific = (mention.concept for mention in mentions if mention.specificity is not Specificity.GENERAL)
    return list(dict.fromkeys(concept.replace("_", " ") for concept in specific))[:MAX_CUES]
