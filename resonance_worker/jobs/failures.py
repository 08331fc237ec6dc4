"""Describing an error without its message, which may quote a conversation."""

import traceback
from pathlib import Path

from producer.contract.errors import ResonanceError


def describe(error: BaseException) -> str:
    """Safe to log: our own errors never quote a conversation."""
    return str(error) if isinstance(error, ResonanceError) else locate(error)


def locate(error: BaseException) -> str:
    """Its kind and where it was raised, such as "ValueError in embed (onnx.py:41)"."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {frames[-1].name} ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return type(error).__name__ + place
