"""Printing each figure beside its baseline and its target."""

import time
from collections.abc import Callable, Iterable

import numpy as np


def compare(figure: str, ours: float, baseline: float, unit: str, *, at_most: float) -> None:
    _row(figure, ours, baseline, unit, ours / baseline, f"<= {at_most:g}", ours / baseline <= at_most)


def gain(
    figure: str, ours: float, baseline: float, unit: str, *, at_least: float, less: bool = False
) -> None:
    ratio = baseline / ours if less else ours / baseline
    _row(figure, ours, baseline, unit, ratio, f">= {at_least:g}", ratio >= at_least)


def _row(figure: str, ours: float, baseline: float, unit: str, ratio: float, target: str, met: bool) -> None:
    verdict = "met" if met else "MISSED"
    print(
        f"{figure:<58}{ours:>10.4g}{baseline:>10.4g} {unit:<5}{ratio:>7.2f}  {target:<7}{verdict}", flush=True
    )


def note(figure: str, value: float, unit: str) -> None:
    print(f"{figure:<58}{value:>10.4g}{'':>10} {unit}", flush=True)


def heading() -> None:
    print(f"{'Figure':<58}{'Ours':>10}{'Baseline':>10} {'':<5}{'Ratio':>7}  Target")


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    call(*arguments)
    return (time.perf_counter() - began) * 1000


def p95(samples: Iterable[float]) -> float:
    return float(np.percentile(list(samples), 95))
