"""A spaCy pipeline, of which each caller runs only the components that it needs."""

import gc
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language as Spacy
from spacy.tokens import Doc

from resonance_worker.language.concepts.english_words import Dictionary

MAX_NEW_STRINGS = 100_000
BATCH_TOKENS = 1500
"""A model takes some 10 KB for each token of a batch."""

_TAGGING = ("tok2vec", "tagger")
_SYNTAX = ("parser", "attribute_ruler", "lemmatizer")
_NAMING = ("ner",)
_QUANTITIES = ("CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME")


class Pipeline:
    """spaCy's English pipelines are run in stages, and any other is run whole by `tag`."""

    def __init__(self, spacy: Spacy) -> None:
        self._spacy = spacy
        self._strings_at_load = len(spacy.vocab.strings)
        self.dictionary = _dictionary_of(spacy)
        self.staged = self.dictionary is not None and spacy.pipe_names == [*_TAGGING, *_SYNTAX, *_NAMING]
        self.parses_english = spacy.lang == "en" and {"parser", "lemmatizer"} <= set(spacy.pipe_names)
        self.stop_words: frozenset[str] = frozenset(spacy.Defaults.stop_words)

    @property
    def worn(self) -> bool:
        return len(self._spacy.vocab.strings) - self._strings_at_load > MAX_NEW_STRINGS

    def tag(self, texts: Iterable[str]) -> Iterator[Doc]:
        return self._run(
            map(self._spacy.make_doc, texts), _TAGGING if self.staged else self._spacy.pipe_names
        )

    def parse(self, tagged: Doc) -> Doc:
        """Add sentences, dependencies and lemmas to what `tag` gave."""
        return next(self._run([tagged], _SYNTAX)) if self.staged else tagged

    def recognise(self, tagged: Doc) -> Doc:
        """Add entities to what `tag` gave."""
        return next(self._run([tagged], _NAMING)) if self.staged else tagged

    def entities(self, tagged: Doc, start: int, end: int) -> list[tuple[int, int]]:
        """The character ranges of the names in a range of tokens.

        The recogniser costs more than all other components together, so it reads only that range.
        """
        span = tagged[start:end]
        entities, offset = list(span.ents), 0
        if self.staged:
            part = Doc(
                tagged.vocab, [token.text for token in span], [bool(token.whitespace_) for token in span]
            )
            entities, offset = list(self.recognise(part).ents), span.start_char
        return [(offset + e.start_char, offset + e.end_char) for e in entities if e.label_ not in _QUANTITIES]

    def _run(self, docs: Iterable[Doc], names: Sequence[str]) -> Iterator[Doc]:
        for batch in _batches(docs):
            for name in names:
                component: Any = self._spacy.get_pipe(name)
                batch = list(component.pipe(batch) if hasattr(component, "pipe") else map(component, batch))
            yield from batch


class RenewedPipeline:
    """spaCy keeps every word that it has seen, so a pipeline is replaced once it has seen many.

    Its memory zones would free the words too, but they turn off the tokenizer's cache, and a zone that
    ends in one thread frees memory that another is reading.
    """

    def __init__(self, load: Callable[[], Spacy]) -> None:
        self._load = load
        self._current = Pipeline(load())
        self._renewing = threading.Lock()

    def current(self) -> Pipeline:
        # Other threads carry on with the old one meanwhile.
        if self._current.worn and self._renewing.acquire(blocking=False):
            try:
                if self._current.worn:
                    self._current = Pipeline(self._load())
                    gc.collect()  # A pipeline is full of cycles, and a full collection may be long in coming.
            finally:
                self._renewing.release()
        return self._current


def _batches(docs: Iterable[Doc]) -> Iterator[list[Doc]]:
    batch: list[Doc] = []
    tokens = 0
    for doc in docs:
        batch.append(doc)
        tokens += len(doc)
        if tokens >= BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def _dictionary_of(spacy: Spacy) -> Dictionary | None:
    if spacy.lang != "en" or not {"tagger", "lemmatizer"} <= set(spacy.pipe_names):
        return None
    lookups = getattr(spacy.get_pipe("lemmatizer"), "lookups", None)
    tables = ("lemma_index", "lemma_exc", "lemma_rules")
    if lookups is None or not all(map(lookups.has_table, tables)):
        return None
    return Dictionary(*map(lookups.get_table, tables))
