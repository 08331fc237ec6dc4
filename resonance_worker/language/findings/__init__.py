"""What users say of themselves, in English: preferences, profile entries and reminders.

A wrong note is repeated to the agent in every later conversation, so every rule leaves out what is in doubt.
"""

from resonance_worker.language.findings.finder import find
from resonance_worker.language.findings.gate import worth_parsing
from resonance_worker.language.findings.meanings import category_of, complete
from resonance_worker.language.findings.sentence import own_part

__all__ = ["category_of", "complete", "find", "own_part", "worth_parsing"]
