"""Text to concepts, passages, vectors, dates and notes, and the models that do it."""
