"""Recall and empty blocks in Spanish, German and Japanese."""
