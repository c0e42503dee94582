"""Gives memories that say the same one place."""

import re
from collections.abc import Sequence
from dataclasses import replace

from crewmind.core.text_caches import text_cache
from crewmind.nlp.claims import normalised
from crewmind.recall.hits import Hit
from crewmind_graph.memories import Kind

_LONGEST_CACHED = 500
_PADDING = re.compile(
    r"^(?:(?:note|reminder|remember|fyi|again|noted|ok|learned|lesson|important|as i said|also)(?: that)?[:,]? )+"
    r"|\b(?:the|an?(?= \w\w))(?= )(?<![-/.]the)|[,!`\"“”](?!\w)|[`\"“”]"
)


def wording(text: str) -> str:
    """The same whatever its case, articles, quotation marks and lead-in."""
    return (_cached_wording if len(text) <= _LONGEST_CACHED else _wording)(text)


def _wording(text: str) -> str:
    return " ".join(_PADDING.sub("", normalised(text).replace("’", "'")).rstrip(".").split()) or text


_cached_wording = text_cache(5_000)(_wording)


def folded(hits: Sequence[Hit], by_text_alone: bool = False) -> list[Hit]:
    """The first of each stays, with the others as its repeats. A promoted copy is the same telling, and not counted."""
    groups: dict[object, list[Hit]] = {}
    for hit in hits:
        memory = hit.memory
        record = memory.kind is Kind.PROCEDURAL if by_text_alone else (memory.metadata, memory.attachment)
        key = (wording(hit.text), memory.subject, (memory.speaker or "").casefold(), record) if hit.text else memory.id
        groups.setdefault(key, []).append(hit)
    return [_as_one(group) for group in groups.values()]


def _as_one(group: Sequence[Hit]) -> Hit:
    first, *others = group
    if not others:
        return first
    tellings = {each.original or each.id: each for hit in others for each in (hit.memory, *hit.repeats)}
    tellings |= {each.original or each.id: each for each in first.repeats}
    tellings.pop(first.memory.original or first.memory.id, None)
    links = {id: link for hit in reversed(group) for id, link in hit.links.items()}
    return replace(first, repeats=list(tellings.values()), links=links)
