"""Logs each time that an agent is shown text which it could not read for itself."""

from collections.abc import Sequence

from crewmind.auth.caller import Caller
from crewmind.store.actions import Action
from crewmind.store.writer import Commit, Writer
from crewmind_graph.memories import Memory


async def log_disclosure(writer: Writer, caller: Caller, shown: Sequence[Memory], target: str | None) -> None:
    """Commits before the text is handed over, so that no use goes unlogged."""

    async def work(commit: Commit, caller: Caller) -> None:
        commit.tick()
        for memory in shown:
            commit.record(Action.PRIVATE_TEXT_SHOWN, caller.id, memory=memory.id, space=memory.space, target=target)

    if shown:
        await writer.run(caller, work)
