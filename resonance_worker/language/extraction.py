"""Reading events: their concepts and pairs, passages, keywords, dates and findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import islice

from spacy.tokens import Doc

from producer.contract.events import Event
from producer.contract.messages import Message
from producer.contract.times import parse_time
from producer.contract.zones import zone_named
from resonance_worker.language import findings, passages
from resonance_worker.language.concepts.mentions import ANSWER_BUDGET, USER_BUDGET, MentionFinder, packed
from resonance_worker.language.concepts.prose import MAX_LINE, unfenced_lines
from resonance_worker.language.dates import periods
from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings.reminders import due_in_zone
from resonance_worker.language.findings.sentence import own_part
from resonance_worker.language.terms import terms
from resonance_worker.rules.pairing import Mention, MessageMentions, Specificity, choose_pairs, without_echo
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction, Finding, Pair, Passage, Reading

INSTRUCTION_ROLES = ("system", "developer")
"""A prompt that is sent with every turn would strengthen itself, so these have no concepts."""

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
    mentions: list[Mention] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.message["content"]

    @property
    def mentioned(self) -> MessageMentions:
        return MessageMentions(self.message["role"] == "user", self.mentions)

    def reading(self) -> Reading:
        told_of = periods(self.text, self.at, self.zone)
        return Reading(self.mentioned.concepts, self.passages, terms(self.text), told_of)


class Extractor:
    """Each model reads all events' messages in a row, since a call costs as much as a short message."""

    def __init__(self, finder: MentionFinder, lexicon: Lexicon, embed: Embed, embedder_name: str) -> None:
        self._finder = finder
        self._lexicon = lexicon
        self._embed = embed
        self._embedder_name = embedder_name

    def extract(self, events: Sequence[Event]) -> list[Extraction]:
        by_event = [list(_drafts(event)) for event in events]
        drafts = [draft for own in by_event for draft in own]
        self._embed_passages(drafts)
        self._read_users([draft for draft in drafts if draft.message["role"] == "user"])
        self._read_answers(
            [draft for draft in drafts if draft.message["role"] not in ("user", *INSTRUCTION_ROLES)]
        )
        return [self._finish(event, own) for event, own in zip(events, by_event, strict=True)]

    def _embed_passages(self, drafts: Sequence[_Draft]) -> None:
        waiting = ((draft, start, end) for draft in drafts for start, end in passages.split(draft.text))
        while batch := list(islice(waiting, EMBEDDING_BATCH)):
            texts = [passages.embedded_text(draft.text[a:b], draft.message["name"]) for draft, a, b in batch]
            for (draft, start, end), vector in zip(batch, self._embed(texts).astype("<f2"), strict=True):
                draft.passages.append(Passage(start, end, vector.tobytes()))

    def _read_users(self, drafts: Sequence[_Draft]) -> None:
        chunks = [self._finder.chunks(draft.text, USER_BUDGET) for draft in drafts]
        for draft, own, docs in zip(drafts, chunks, self._tagged(chunks), strict=True):
            draft.mentions = self._finder.mentions(docs)
            if self._finder.pipeline.parses_english:
                draft.findings = list(self._findings(draft, dict(zip(own, docs, strict=True))))

    def _read_answers(self, drafts: Sequence[_Draft]) -> None:
        chunks = [self._finder.chunks(draft.text, ANSWER_BUDGET, _cues(draft.question)) for draft in drafts]
        for draft, docs in zip(drafts, self._tagged(chunks), strict=True):
            draft.mentions = self._finder.mentions(docs)

    def _tagged(self, chunks: Sequence[list[str]]) -> Iterator[list[Doc]]:
        docs = self._finder.pipeline.tag(chunk for own in chunks for chunk in own)
        return (list(islice(docs, len(own))) for own in chunks)

    def _findings(self, draft: _Draft, tagged: dict[str, Doc]) -> Iterator[Finding]:
        """These are read from the words as they were written, since quoting a remark disowns it."""
        pipeline, text = self._finder.pipeline, own_part(draft.text)
        chunks = [text] if len(text) <= MAX_LINE else packed(unfenced_lines(text))
        for chunk in islice(filter(findings.worth_parsing, chunks), MAX_PARSED_CHUNKS):
            doc = tagged.pop(chunk, None) or next(pipeline.tag([chunk]))
            yield from findings.find(pipeline.parse(doc), message=draft.position, at=draft.at)

    def _finish(self, event: Event, drafts: Sequence[_Draft]) -> Extraction:
        found = [
            due_in_zone(finding, draft.at, draft.zone) for draft in drafts for finding in draft.findings
        ][:MAX_FINDINGS]
        return Extraction(
            event=event,
            readings=[draft.reading() for draft in drafts],
            pairs=self._pairs(event, [draft.mentioned for draft in drafts]),
            embedder=self._embedder_name,
            lexicon=self._lexicon.fingerprint,
            findings=findings.complete(found, self._embed) if found else [],
        )

    def _pairs(self, event: Event, messages: Sequence[MessageMentions]) -> list[Pair]:
        if "pairs" in event:
            return [(a, b) for a, b in event["pairs"]]
        pairs = choose_pairs(messages, limit=self._lexicon.max_pairs)
        return without_echo(pairs, messages, {(a, b) for a, b in event["context"]})


def _drafts(event: Event) -> Iterator[_Draft]:
    at, zone, question = parse_time(event["at"]), zone_named(event.get("time_zone")), None
    for position, message in enumerate(event["messages"]):
        draft = _Draft(message, position, at, zone, question)
        question = draft if message["role"] == "user" else question
        yield draft


def _cues(question: _Draft | None) -> list[str]:
    """What to look for in the rest of a long answer: the words of what the user asked about."""
    mentions = question.mentions if question else []
    specific = (mention.concept for mention in mentions if mention.specificity is not Specificity.GENERAL)
    return list(dict.fromkeys(concept.replace("_", " ") for concept in specific))[:MAX_CUES]
