"""Text to concepts: the things that a message is about, under names that do not vary with its wording."""
