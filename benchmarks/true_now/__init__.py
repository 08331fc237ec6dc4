"""Whether the block holds what is true now: revised facts, standing instructions and relations.

The cases are model-labelled, and their users are invented.
"""
