"""Keeps credentials out of common spaces.

A writer masks its input before any model reads it. The gate masks whatever still holds one, so no way in can forget to.
"""

import json
from typing import Any, TypeVar

from pydantic import BaseModel

from crewmind.core.inputs import parsed
from crewmind.core.space_settings import settings_of
from crewmind.nlp.analyser import Analyser
from crewmind_client.credentials import mask, mask_all, masks_in
from crewmind_graph.facts import Fact
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Memory
from crewmind_graph.spaces import Space, SpaceType

Model = TypeVar("Model", bound=BaseModel)
Value = TypeVar("Value")

_PROSE = ("content", "correction", "reason", "note", "speaker", "category", "tags", "entities", "sources")
"""The fields of inputs and records that others read. A subject is an identifier: masking could make two into one."""
_JSON = ("metadata", "attachment_info")


def masks(space: Space) -> bool:
    return space.type is not SpaceType.PRIVATE and settings_of(space).mask_secrets


def masked_for(space: Space, value: Value) -> Value:
    return mask_all(value) if masks(space) else value


def masked_input(space: Space, given: Model) -> Model:
    """Checked again if it changes, since a mask can be longer than what it hides.

    Sources are left to the gate: one may have been retracted as it is given, before its credential was known for one.
    """
    changes = _changes(given) if masks(space) else {}
    masked = parsed(type(given), dict(given) | changes) if changes else given
    return masked.model_copy(update={"sources": dict(given)["sources"]}) if "sources" in changes else masked


def masked_record(space: Space, record: Model) -> Model:
    return record.model_copy(update=_changes(record)) if masks(space) else record


async def mask_entry(analyser: Analyser, space: Space, entry: Entry) -> None:
    if not masks(space):
        return
    given, changes = entry.memory.content or "", _changes(entry.memory)
    for name in _JSON:
        if (stored := getattr(entry.memory, name)) and (masked := mask_all(data := json.loads(stored))) != data:
            changes[name] = json.dumps(masked, ensure_ascii=False)
    if facts := entry.memory.facts:  # Their places are in the text as it was.
        changes["facts"] = None if "content" in changes else tuple(map(_masked_fact, facts))
    if changes:
        entry.change(**changes)
    text, names = entry.memory.content or "", list(entry.analysis.keyphrases.values())
    if text != given or mask_all(names) != names:
        # A name that was in the text and no longer is, was part of a credential.
        kept = [mask(name) for name in names if name in text or name not in given]
        entry.analysis = (await analyser.analyse_one(text, kept))._replace(named=entry.analysis.named)


def masks_of(memory: Memory) -> list[str]:
    texts = (memory.content, memory.reason, memory.speaker, memory.category, memory.metadata, memory.attachment_info)
    return masks_in(*texts, *memory.tags, *memory.sources)


def _masked_fact(fact: Fact) -> Fact:
    stated = fact.model_dump(include={"head", "relation", "tail"}, exclude_none=True)
    return fact.model_copy(update=mask_all(stated))


def _changes(model: BaseModel) -> dict[str, Any]:
    given = {name: value for name in _PROSE if (value := getattr(model, name, None))}
    return {name: masked for name, value in given.items() if (masked := mask_all(value)) != value}
