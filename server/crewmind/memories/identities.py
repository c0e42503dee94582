"""Which identities are kept as they were given, for exports to carry."""

from collections.abc import Collection, Iterable

from crewmind.policy.masking import masks_of
from crewmind_graph.memories import Memory
from crewmind_graph.requests import Request


def telling_nothing(used: Collection[Request], stored: Iterable[Memory]) -> list[Request]:
    """An identity may be a digest of a text before it was masked, by which a short password could be guessed."""
    named = {each.result for each in used if each.identity}
    masked = {memory.id for memory in stored if memory.id in named and masks_of(memory)}
    return [each.model_copy(update={"identity": None}) if each.result in masked else each for each in used]
