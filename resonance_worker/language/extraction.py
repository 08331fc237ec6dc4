"""Reading one event: its concepts and pairs, passages, keywords, dates and findings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from spacy.tokens import Doc

from producer.events import Event, Message
from producer.times import parse_time
from resonance_worker.language import passages
from resonance_worker.language.concepts.finder import ANSWER_BUDGET, USER_BUDGET, Finder, packed
from resonance_worker.language.concepts.prose import MAX_LINE, unfenced_lines
from resonance_worker.language.dates import periods
from resonance_worker.language.embedders.base import Vectors
from resonance_worker.language.findings import complete, find, worth_parsing
from resonance_worker.language.terms import terms
from resonance_worker.memory.pairing import Specificity, Turn, choose_pairs, without_echo
from resonance_worker.memory.parameters import Lexicon
from resonance_worker.memory.records import Extraction, Finding, Pair, Passage, Reading

Embed = Callable[[Sequence[str]], Vectors]

INSTRUCTION_ROLES = ("system", "developer")
"""A prompt that is sent with every turn would strengthen itself, so these have no concepts."""

MAX_CUES = 32
MAX_PARSED_CHUNKS = 32
MAX_FINDINGS = 200
EMBEDDING_BATCH = 64


class _Understood(NamedTuple):
    turn: Turn
    findings: list[Finding]


class Extractor:
    def __init__(self, finder: Finder, lexicon: Lexicon, embed: Embed, embedder_name: str) -> None:
        self._finder = finder
        self._lexicon = lexicon
        self._embed = embed
        self._embedder_name = embedder_name

    def extract(self, event: Event) -> Extraction:
        at, messages = parse_time(event["at"]), event["messages"]
        understood = list(self._understand(messages, at))
        turns = [each.turn for each in understood]
        findings = [finding for each in understood for finding in each.findings][:MAX_FINDINGS]
        readings = [
            Reading(turn.concepts, found, terms(message["content"]), periods(message["content"], at))
            for message, turn, found in zip(messages, turns, self._passages(messages), strict=True)
        ]
        findings = complete(findings, self._embed) if findings else []
        pairs = self._pairs(event, turns)
        return Extraction(event, readings, pairs, self._embedder_name, self._lexicon.fingerprint, findings)

    def _understand(self, messages: Sequence[Message], at: int) -> Iterator[_Understood]:
        cues: list[str] = []
        for index, message in enumerate(messages):
            if message["role"] == "user":
                understood = self._understand_user(message["content"], index, at)
                cues = _cues(understood.turn)
                yield understood
            else:
                text = "" if message["role"] in INSTRUCTION_ROLES else message["content"]
                docs = self._finder.pipeline.tag(self._finder.chunks(text, ANSWER_BUDGET, cues))
                yield _Understood(Turn(False, self._finder.mentions(docs)), [])

    def _understand_user(self, text: str, index: int, at: int) -> _Understood:
        chunks = self._finder.chunks(text, USER_BUDGET)
        docs = list(self._finder.pipeline.tag(chunks))
        turn = Turn(True, self._finder.mentions(docs))
        return _Understood(turn, list(self._findings(text, dict(zip(chunks, docs, strict=True)), index, at)))

    def _findings(self, text: str, tagged: dict[str, Doc], index: int, at: int) -> Iterator[Finding]:
        """Findings are read from the words as they were written, since quoting a remark disowns it."""
        pipeline = self._finder.pipeline
        if not pipeline.parses_english:
            return
        chunks = [text] if len(text) <= MAX_LINE and "```" not in text else packed(unfenced_lines(text))
        for chunk in islice(filter(worth_parsing, chunks), MAX_PARSED_CHUNKS):
            doc = tagged.get(chunk) or next(pipeline.tag([chunk]))
            yield from find(pipeline.parse(doc), message=index, at=at)

    def _pairs(self, event: Event, turns: Sequence[Turn]) -> list[Pair]:
        if "pairs" in event:
            return [(a, b) for a, b in event["pairs"]]
        pairs = choose_pairs(turns, limit=self._lexicon.max_pairs)
        return without_echo(pairs, turns, {(a, b) for a, b in event["context"]})

    def _passages(self, messages: Sequence[Message]) -> list[list[Passage]]:
        spans = [passages.split(message["content"]) for message in messages]
        texts = [
            passages.embedded_text(message["content"][start:end], message["name"])
            for message, own in zip(messages, spans, strict=True)
            for start, end in own
        ]
        vectors = self._vectors(texts)
        return [[Passage(start, end, next(vectors)) for start, end in own] for own in spans]

    def _vectors(self, texts: Sequence[str]) -> Iterator[bytes]:
        for start in range(0, len(texts), EMBEDDING_BATCH):
            yield from (
                row.tobytes() for row in self._embed(texts[start : start + EMBEDDING_BATCH]).astype("<f2")
            )


def _cues(turn: Turn) -> list[str]:
    """What to look for in the rest of a long answer: the words of what the user asked about."""
    specific = (
        mention.concept for mention in turn.mentions if mention.specificity is not Specificity.GENERAL
    )
    return list(dict.fromkeys(concept.replace("_", " ") for concept in specific))[:MAX_CUES]
