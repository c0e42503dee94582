"""Caches whose keys are what callers wrote. They are emptied after an erasure, so that no text outlives it here."""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_clearers: list[Callable[[], None]] = []


def text_cache(size: int) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    def cached(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        wrapper = lru_cache(maxsize=size)(function)
        _clearers.append(wrapper.cache_clear)
        return cast("Callable[Parameters, Result]", wrapper)

    return cached


def clear_text_caches() -> None:
    for clear in _clearers:
        clear()
