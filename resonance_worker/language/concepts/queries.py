"""The names under which a query's concepts may be stored.

A query is short, so the tagger has little to go on, and its case and number need not be those of the memory.
"""

from collections.abc import Iterator

from resonance_worker.language.concepts.english_words import AMBIGUOUS_NAMES
from resonance_worker.language.concepts.glossary import concept_name
from resonance_worker.language.concepts.mentions import Budget, MentionFinder
from resonance_worker.language.concepts.words import NamedConcept, Word, could_be_concept

BUDGET = Budget(600, 600)
MAX_CONCEPTS = 32
MAX_KEYWORDS = 4


def query_concepts(text: str, finder: MentionFinder) -> list[list[str]]:
    """The spellings of each concept, best first.

    A compound has an entry for each of its words, which stands in if the compound is not known.
    """
    docs = finder.pipeline.tag(finder.chunks(text, BUDGET) or [" ".join(text.split()[:1])[:100]])
    sentences = [sentence for doc in docs for sentence in finder.sentences(doc) if sentence]
    found = [each for sentence in sentences for each in finder.concepts(sentence)]
    whole: list[str] = []
    if len(sentences) == 1 and len(sentences[0]) <= MAX_KEYWORDS and not sentences[0][0].language:
        found = sorted(
            [*found, *_keywords(sentences[0], found, finder)], key=lambda each: each.words[0].start
        )
        if found and found[0].words[0] is sentences[0][0]:
            whole = [concept_name(" ".join(word.text for word in sentences[0]))]
    entries = (
        _resolved([*spellings, *_joins(found, index), *whole], finder)
        for index, each in enumerate(found[:MAX_CONCEPTS])
        for spellings in _spellings(each, finder)
    )
    return [list(entry) for entry in dict.fromkeys(entries) if entry]


def _keywords(words: list[Word], found: list[NamedConcept], finder: MentionFinder) -> Iterator[NamedConcept]:
    """In a query of bare words, those that the tagger passed over: "swim", "react", "running"."""
    words = [word for word in words if word.text[0].isalnum()]
    if len(words) == 1 and not found and words[0].lower in AMBIGUOUS_NAMES:
        yield NamedConcept(words[0].lower, words, True)
        return
    if len(words) > 1 and any(word.lower in finder.pipeline.stop_words for word in words):
        words = words[-1:] if not found else []
    taken = {word.start for each in found for word in each.words}
    grammar = finder.grammar
    for word in words:
        if word.start in taken or not could_be_concept(word.lower) or grammar.is_filler(word.lower):
            continue
        if len(words) == 1 or grammar.could_be_noun(word.lower):
            yield NamedConcept(grammar.lemma(word), [word], False)


def _spellings(found: NamedConcept, finder: MentionFinder) -> Iterator[list[str]]:
    written = concept_name(" ".join(word.text for word in found.words))
    stem, joint, last = written.replace("-", "_").rpartition("_")
    forms = [written, *(stem + joint + form for form in (last, *finder.grammar.forms(last)))]
    spellings = [found.concept, *forms, written.replace("_", "-")]
    parts = [
        part for part in written.split("_") if could_be_concept(part) and not finder.grammar.is_filler(part)
    ]
    if "_" not in written or not parts:
        yield spellings
        return
    for part in parts:
        yield [*spellings, part, *finder.grammar.forms(part)]


def _joins(found: list[NamedConcept], index: int) -> Iterator[str]:
    """Typed in lower case, "ana silva" is two concepts, where "Ana Silva" was stored as one."""
    for left, right in zip(
        found[max(0, index - 1) :], found[max(0, index - 1) + 1 : index + 2], strict=False
    ):
        if left.words[-1].token.i + 1 == right.words[0].token.i:
            yield f"{left.concept}_{right.concept}"


def _resolved(spellings: list[str], finder: MentionFinder) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(finder.glossary.resolve, filter(None, spellings)))))
