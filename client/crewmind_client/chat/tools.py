"""The memory tools as the chat offers them. They act on facts, so the server reaches every turn that tells one."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from crewmind_client import AsyncClient, AsyncTools, Fact, InvalidInput, Memory, NotFound
from crewmind_client.models import Erasure, FactDetails, Provenance
from crewmind_client.tools import catalogue
from crewmind_client.tools.arguments import Add, Delete, Erase, Update
from crewmind_client.tools.catalogue import Binding, Report, Tool
from crewmind_client.tools.facts import facts_listed, quoted_fact
from crewmind_client.tools.rechecks import handle

USER, ASSISTANT = "user", "assistant"
QUERY_CHARACTERS = 4000


def tools_for(client: AsyncClient, session: str, asked: Memory) -> AsyncTools:
    """What a user confides is not for the model to publish, so it writes only to the private space."""
    tools = AsyncTools(client, other_spaces=(), erasure=True, session_id=session, derived_from=asked)
    del tools.catalogue["promote_memory"]
    own: dict[str, Any] = {
        "add_memory": _add,
        "update_memory": partial(_on_one_fact, tools.catalogue["update_memory"]),
        "delete_memory": partial(_on_one_fact, tools.catalogue["delete_memory"]),
        "erase_memory": partial(_erase, asked),
    }
    for name, run in own.items():
        tools.catalogue[name] = replace(tools.catalogue[name], run=run)
    return tools


async def _add(host: Binding, given: Add, key: str | None) -> Report:
    """Its key comes from the turn and not the call, so a message that is sent again adds nothing twice."""
    key = hashlib.sha256(f"{host.derived_from}{given.model_dump_json()}".encode()).hexdigest()
    return await catalogue.add(replace(host, derived_from=()), given, key)  # Or it would pass for all that was used.


async def _on_one_fact(tool: Tool, host: Binding, given: Update | Delete, key: str | None) -> Report:
    memory = await host.client._aside().provenance(given.id)
    if given.fact is None and _says_several(memory):
        raise InvalidInput(_which([memory]))
    only = memory.facts[0].text if memory.facts else None
    return await tool.run(host, given.model_copy(update={"fact": given.fact or only}), key)


async def _erase(asked: Memory, host: Binding, given: Erase, key: str | None) -> Report:
    client = host.client._aside()
    named = [await client.provenance(id) for id in given.ids]
    if given.fact is None:
        facts = [memory.facts[0] for memory in named if memory.facts and not _says_several(memory)]
        whole, unclear = [each for each in named if not each.facts], list(filter(_says_several, named))
    else:
        facts, whole, unclear = [await quoted_fact(client, given.ids[0], given.fact)], [], []
    facts += await _in_the_users_words(client, asked, named)
    facts += await _replaced_by(client, facts)
    receipts = [await client.forget(whole)] if whole else []
    receipts += [receipt for fact in facts if (receipt := await _forget(client, fact))]
    erased = {id for receipt in receipts for id in receipt.erased_ids}
    unclear = [memory for memory in unclear if memory.id not in erased]
    if unclear and not receipts:
        raise InvalidInput(_which(unclear))
    return catalogue.erasure_report(receipts) | ({"not_erased": _which(unclear)} if unclear else {})


async def _in_the_users_words(client: AsyncClient, asked: Memory, named: Sequence[Provenance]) -> list[Fact]:
    """A model's note may be too far from its turn for the judge, which does see what the request takes back there."""
    noted_at = [version.created_at for memory in named for version in memory.versions if version.speaker is None]
    found: list[Fact] = []
    for fact in await _facts_near(client, asked.content):
        if fact.outdated_by and fact.outdated_by.memory.id == asked.id:
            turn = await client.provenance(fact.memory)
            later = (each.occurred_at for each in turn.adjacent_turns if each.occurred_at > turn.occurred_at)
            answered_at = min(later, default=asked.occurred_at)
            was_noted = turn.speaker == USER and any(turn.occurred_at <= at <= answered_at for at in noted_at)
            if was_noted or turn.id in {memory.id for memory in named}:
                found.append(fact)
    return found


async def _replaced_by(client: AsyncClient, facts: Sequence[Fact]) -> list[Fact]:
    """An earlier value would hold again once its update was gone."""
    ids = {fact.id for fact in facts}
    near = [each for fact in facts for each in await _facts_near(client, fact.text)]
    return [each for each in near if each.outdated_by and each.outdated_by.id in ids]


async def _forget(client: AsyncClient, fact: Fact) -> Erasure | None:
    with suppress(NotFound):  # It went with another, or another has left its memory, whose rest has a new id.
        return await client.forget_fact(fact)
    for each in await _facts_near(client, fact.text):
        if (each.text, each.valid_from) == (fact.text, fact.valid_from):
            return await client.forget_fact(each)
    return None


async def _facts_near(client: AsyncClient, text: str) -> list[FactDetails]:
    """A recall also has the judge compare what it finds."""
    hits = await client.recall(text[:QUERY_CHARACTERS], effort="LOW")
    own = [hit for hit in hits if hit.memory.can_change and hit.memory.subject == client.subject]
    return [fact for hit in own for fact in await client.facts(hit)]


def _says_several(memory: Provenance) -> bool:
    return len({fact.text for fact in memory.facts}) > 1


def _which(memories: Sequence[Provenance]) -> str:
    return " ".join(
        f"{handle(each.id)} says several things, so quote the one that is meant in fact. {facts_listed(each)}"
        for each in memories
    )
