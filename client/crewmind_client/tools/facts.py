"""How a model names one fact of a memory: by quoting it, so that no result has to spend tokens on facts' ids."""

import json
import re

from crewmind_client.client import AsyncClient
from crewmind_client.errors import InvalidInput
from crewmind_client.models import Fact, Provenance

_EDGES = re.compile(r"^[\s.,;!\u3002]+|[\s.,;!\u3002]+$")


async def quoted_fact(client: AsyncClient, id: str, quote: str) -> Fact:
    """The quote must be all of the fact, or the model would take more than it had seen."""
    memory = await client._aside().provenance(id)
    for fact in memory.facts:
        if _bare(quote) in (_bare(fact.text), _bare(f"{fact.question or ''} {fact.text}")):
            return fact
    raise InvalidInput(f"fact must quote one whole fact of that memory. {facts_listed(memory)}")


def facts_listed(memory: Provenance) -> str:
    texts = list(dict.fromkeys(fact.text for fact in memory.facts))
    return f"Its facts are: {json.dumps(texts, ensure_ascii=False)}" if texts else "It has none, so leave fact out."


def _bare(text: str) -> str:
    return _EDGES.sub("", text).casefold()
