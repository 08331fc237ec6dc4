"""The direction, among an embedder's vectors, in which news of a change differs from other talk."""

from functools import lru_cache

import numpy as np

from resonance_worker.language.embedding import Embeddings
from resonance_worker.language.reader import Language

_CHANGES = (
    "It has been moved to another day.",
    "That was cancelled in the end.",
    "They put the price up.",
    "I switched to a different one.",
    "We changed our minds and went with the other option.",
    "It fell through, so that is off.",
    "I quit and started somewhere new.",
    "I gave that up and do something else now.",
    "It is done, and we are on the new one.",
    "They rang to say that it will be later.",
    "I sold it and got a replacement.",
    "It went down, so it is less now.",
    "Turns out I had it wrong, it is actually this.",
    "I have moved, and this is the new place.",
    "Someone else has taken over.",
    "New plan, starting next week.",
)
_OTHER_TALK = (
    "It is on that day every week.",
    "I have one of those.",
    "It costs that much.",
    "I use this one.",
    "My friend had a lovely time there.",
    "What do you think about that?",
    "I work there, and I like it.",
    "I usually do that in the morning.",
    "Can you help me with this?",
    "She is my sister, and he is my boss.",
    "That sounds great, thanks for the tips.",
    "I bought another one as well.",
    "It was a funny day, and we laughed a lot.",
    "I live there with my family.",
    "He did something silly again.",
    "Always answer like this, please.",
)


@lru_cache(maxsize=8)
def change_direction(language: Language) -> Embeddings:
    """A unit vector. The examples have no topic, so that only their manner is left in the difference."""
    vectors = language.embed([*_CHANGES, *_OTHER_TALK])
    difference: Embeddings = vectors[: len(_CHANGES)].mean(axis=0) - vectors[len(_CHANGES) :].mean(axis=0)
    return difference / max(float(np.linalg.norm(difference)), 1e-6)
