"""`PreferenceExtractor`: the likes and dislikes that a text states."""

from producer.surface import MemorySurface
from resonance_worker.companions.entries import PreferenceResult
from resonance_worker.companions.link import Link


class PreferenceExtractor:
    """Reads with the memory's models, and stores nothing."""

    def __init__(self, memory: MemorySurface) -> None:
        self._link = Link(memory)

    def extract_preferences(self, text: str, user: str | None = None) -> list[PreferenceResult]:
        """The result is the same whoever `user` is."""
        found = self._link.call("notes/extract", text=text)["findings"]
        held = (one for one in found if one["kind"] == "preference" and not one["details"].get("ended"))
        return [
            PreferenceResult(one["details"]["item"], one["details"]["stance"], one["category"])
            for one in held
        ]
