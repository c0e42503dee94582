"""Wherever an id is wanted, the thing itself will do."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypeVar

from pydantic import BaseModel

from crewmind_client.errors import InvalidInput
from crewmind_client.models import Context, EntityDetails, FeatureHit, Identified, Observation, ProfileLine, Recall

Item = TypeVar("Item")

Reference: TypeAlias = str | Identified | FeatureHit | Observation | ProfileLine
"""An id, or whatever the client returned for that thing."""

References: TypeAlias = "Reference | Context | EntityDetails | Recall | Iterable[References]"


def listed(items: Iterable[Item], name: str) -> list[Item]:
    """Python would take one dict for the list of its keys, and one string for the list of its characters."""
    if isinstance(items, str | bytes | Mapping | BaseModel):
        raise TypeError(f"{name} must be a list, not one {type(items).__name__}. Put it in brackets.")
    return list(items)


def id_of(reference: Reference) -> str:
    match reference:
        case str():
            return reference
        case Identified():
            return reference.id
        case FeatureHit() | Observation() | ProfileLine():
            return reference.memory.id
    raise InvalidInput(f"Expected an id, a memory or a hit, not {type(reference).__name__}.")


def ids_of(references: References) -> list[str]:
    if isinstance(references, Context | EntityDetails):
        references = references.memories
    if isinstance(references, Mapping):
        raise InvalidInput("Expected ids, memories or hits, not a dict.")
    if isinstance(references, Reference) or not isinstance(references, Iterable):
        return [id_of(references)]
    return list(dict.fromkeys(id for each in references for id in ids_of(each)))
