"""The commonest concepts of real exchanges, and a check that none is a symbol, a number or a filler.

    python -m benchmarks.concepts DATA

DATA is a JSON Lines file of events. The check shares no list with the product, but cannot replace reading.
"""

import argparse
import json
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path
from statistics import mean

from spacy.lang.en.lex_attrs import like_num
from spacy.lang.en.stop_words import STOP_WORDS

from benchmarks.associations import NoEmbedder
from producer.contract.events import accept
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.settings import load_model_settings

COMMONEST = 200
_NOUNS_AMONG_STOP_WORDS = {"name", "call", "show", "move", "back"}
_FILLER = (
    r"things?|stuff|lots?|bit|kind|sort|way|example|thanks?|hello|hi|hey|ok(ay)?|yes|sure|etc|e\.?g|i\.?e"
)


def fault(concept: str) -> str | None:
    if like_num(concept) or concept[0].isdigit():
        return "a number"
    if len(concept) < 2 or not re.fullmatch(r"[^\W\d_][\w.-]*(\+\+|#)?", concept):
        return "a symbol"
    if concept in STOP_WORDS - _NOUNS_AMONG_STOP_WORDS or re.fullmatch(_FILLER, concept):
        return "a filler"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    language = Language(NoEmbedder(), cache_dir=load_model_settings().cache_dir)
    with parser.parse_args().data.open(encoding="utf-8") as lines:
        found = [language.extract([accept(json.loads(line))], Lexicon())[0] for line in lines]
    commonest = Counter(concept for each in found for concept in each.concepts).most_common(COMMONEST)
    print(textwrap.fill(" ".join(f"{concept}:{count}" for concept, count in commonest), 110))
    concepts, pairs = mean(len(each.concepts) for each in found), mean(len(each.pairs) for each in found)
    print(f"\n{len(found)} events, with {concepts:.0f} concepts and {pairs:.0f} pairs each on average.")
    faults = [f"{concept} is {kind}" for concept, _ in commonest if (kind := fault(concept))]
    print("; ".join(faults) or f"None of the {len(commonest)} commonest is a symbol, a number or a filler.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
