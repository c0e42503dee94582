"""The memory tools as the chat offers them. A fact is also in the turns that told it and the replies that repeat it."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, get_args

from crewmind_client import AsyncClient, AsyncTools, Conflict, Forbidden, Memory, NotFound
from crewmind_client.chat.mentions import key_words, mentions, struck_out
from crewmind_client.connection import new_key
from crewmind_client.enums import Status
from crewmind_client.tools import catalogue
from crewmind_client.tools.arguments import Add, Delete, Erase, Update
from crewmind_client.tools.catalogue import Binding, Report
from crewmind_client.tools.rechecks import handle

USER, ASSISTANT = "user", "assistant"
TOLD_IN = "told_in"
"""A fact's metadata names the turn that told it. As lineage, that would be taken for all that the model had used."""
CHANGED = "[Left out: this has changed since]."
WITHDRAWN = "[Left out: this was withdrawn]."

_DELETE = next(tool for tool in catalogue.TOOLS if tool.name == "delete_memory")


def tools_for(client: AsyncClient, session: str, asked: Memory) -> AsyncTools:
    """What a user confides is not for the model to publish, so it writes only to the private space."""
    tools = AsyncTools(client, other_spaces=(), erasure=True, session_id=session, derived_from=asked)
    del tools.catalogue["promote_memory"]
    own: dict[str, Any] = {
        "add_memory": _add,
        "update_memory": _update,
        "delete_memory": _delete,
        "erase_memory": _erase,
    }
    for name, run in own.items():
        tools.catalogue[name] = replace(tools.catalogue[name], run=run)
    return tools


@dataclass(frozen=True)
class _Telling:
    """A memory, and where it was said."""

    versions: Sequence[Memory]
    turns: Sequence[Memory]
    """The user's turns that told or changed it, each in its latest version."""
    answers: Sequence[Memory]
    """The replies to those turns."""
    words: set[str]

    @property
    def is_turn(self) -> bool:
        return self.versions[-1].speaker is not None


async def _add(host: Binding, given: Add, key: str | None) -> Report:
    """Its key comes from the turn and not the call, so a message that is sent again adds nothing twice."""
    key = hashlib.sha256(f"{host.derived_from}{given.model_dump_json()}".encode()).hexdigest()
    return await catalogue.add(replace(host, derived_from=(), metadata={TOLD_IN: host.derived_from}), given, key)


async def _update(host: Binding, given: Update, key: str | None) -> Report:
    old = await _telling(host.client._aside(), given.id)
    told_in = {TOLD_IN: host.derived_from}
    new = await host.client.revise(
        given.id,
        given.content,
        reason=given.reason,
        occurred_at=given.occurred_at,
        metadata=told_in,
        idempotency_key=key,
    )
    outdated = old.words - key_words(given.content, host.client.subject or "")
    await _strike_out(host, replace(old, words=outdated or old.words), CHANGED)
    return {"id": handle(new.id), "replaces": given.id}


async def _delete(host: Binding, given: Delete, key: str | None) -> Report:
    old = await _telling(host.client._aside(), given.id)
    report = await _DELETE.run(host, given, key)
    await _strike_out(host, old, WITHDRAWN)
    return report


async def _erase(host: Binding, given: Erase, key: str | None) -> Report:
    client = host.client._aside()
    chosen = [await _telling(client, id) for id in given.ids]
    # A turn may tell of other things too, so its words count only where the model has named no fact.
    words = {word for each in [each for each in chosen if not each.is_turn] or chosen for word in each.words}
    told = [memory for each in chosen for memory in (*each.versions, *each.turns)]
    going = {*given.ids, *(turn.id for each in chosen for turn in (*each.turns, *each.answers))}
    told_ids, wordings = {memory.id for memory in told}, {memory.content for memory in told}
    since = min((memory.created_at for memory in told), default=None)
    for memory in await _all_about(client, get_args(Status)):
        is_later_reply = memory.speaker == ASSISTANT and since is not None and memory.created_at > since
        is_copy = memory.content in wordings or not told_ids.isdisjoint(_told_in(memory))
        if (is_later_reply or is_copy) and mentions(memory.content, words):
            going.add(memory.id)
    return await catalogue.ERASE.run(host, Erase(ids=list(going)), key)


async def _telling(client: AsyncClient, id: str) -> _Telling:
    story = await client.provenance(id)
    versions = story.versions or [story]
    ids = {turn for version in versions for turn in _told_in(version)}
    if story.speaker == USER:
        ids.add(story.id)
    elif story.speaker is None and story.origin != "SUMMARY":
        ids |= {parent.id for parent in story.derived_from if parent.speaker == USER}
    turns, answers = [], list[Memory]()
    for turn_id in ids:
        with suppress(NotFound):  # It went with another fact that it told.
            turn = await client.provenance(turn_id)
            turns.append(turn.versions[-1] if turn.versions else turn)
            replies = [each for each in turn.adjacent_turns if each.speaker == ASSISTANT]
            answers += [each for each in replies if each.occurred_at > turn.occurred_at]
    told_as = [turn.content for turn in turns]
    words = {word for version in versions for word in key_words(version.content, client.subject or "", told_as)}
    return _Telling(versions, turns, answers, words)


async def _strike_out(host: Binding, old: _Telling, notice: str) -> None:
    """Takes a fact out of prompts, with new versions of the turns that say it. Their old ones stay as history."""
    since = min(memory.created_at for memory in (*old.versions, *old.turns))
    spared = {*host.derived_from, *(version.id for version in old.versions)}
    turns = []
    for turn in old.turns:
        was_struck_out = (CHANGED in turn.content or WITHDRAWN in turn.content) and not mentions(
            turn.content, old.words
        )
        if turn.status == "ACTIVE" and turn.id not in spared and not was_struck_out:
            turns.append(turn)
    for memory in await _all_about(host.client._aside(), ["ACTIVE"]):
        if memory.speaker == ASSISTANT and memory.created_at > since and mentions(memory.content, old.words):
            turns.append(memory)
    for turn in turns:  # In order, so that no turn is taken to rest on the reply that followed it.
        editor = host.client.in_run(new_key())  # It has read nothing, so what it writes is not suspect.
        with suppress(Conflict, Forbidden, NotFound):  # Another thread has changed it meanwhile.
            await editor.revise(turn, struck_out(turn.content, old.words, notice))


async def _all_about(client: AsyncClient, statuses: Sequence[Status]) -> list[Memory]:
    """What the chat may change of this user's."""
    found = client.memories({"subject": client.subject, "statuses": statuses})
    return [memory async for memory in found if memory.can_change]


def _told_in(memory: Memory) -> list[str]:
    return list(memory.metadata.get(TOLD_IN, ())) if isinstance(memory.metadata, dict) else []
