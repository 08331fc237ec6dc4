"""Bringing a history in from files, and writing a memory out to them."""
