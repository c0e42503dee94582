"""What is timed, and how."""

import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any, NamedTuple

FLOOR = "Floor"
FEWEST_ROUNDS = 3
SECONDS_A_CASE = 0.6
"""A slow case stops after this, once it has had the fewest rounds."""


class Case(NamedTuple):
    call: Callable[[Any], object]
    given: Callable[[], object] = lambda: None
    """Makes the call's argument, and is not timed."""
    embeds: int = 0
    """How many texts the call must embed, which raises its floor."""


Cases = dict[str, Case]
"""One interface's, by feature. That under FLOOR is the least that anything can cost through it."""


def medians(turns: Sequence[Case], rounds: int) -> list[float]:
    """In milliseconds. The cases take turns, after one round that warms up."""
    taken: list[list[float]] = []
    for _ in range(rounds + 1):
        taken.append(list(map(_milliseconds, turns)))
        if len(taken) > FEWEST_ROUNDS and sum(map(sum, taken[1:])) > 1000 * SECONDS_A_CASE:
            break
    return list(map(median, zip(*taken[1:], strict=True)))


def _milliseconds(case: Case) -> float:
    argument = case.given()
    began = time.perf_counter()
    case.call(argument)
    return 1000 * (time.perf_counter() - began)
