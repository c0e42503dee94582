"""How a model is told that a memory is in doubt, and is asked about its own."""

import json
from collections.abc import Callable
from typing import Any

from crewmind_client.blocking import Client
from crewmind_client.client import AsyncClient
from crewmind_client.errors import CrewmindError
from crewmind_client.models import Cause, RecheckDetails
from crewmind_client.transport import finish

HANDLE_CHARACTERS = 7
MOST_RECHECKS = 3
MOST_CAUSES = 3
MOST_SIFTED = 50
QUOTED_CHARACTERS = 400

SUSPECT = "Its author had read something that has since been withdrawn, and has not rechecked it. Verify it before use."
QUESTION = "Does each of these notes of yours still hold without what was withdrawn? Tell answer_recheck."


def handle(id: str) -> str:
    """The start of a memory's id, which the server takes for the whole. It costs a model fewer tokens."""
    return id[:HANDLE_CHARACTERS]


async def pending(client: AsyncClient, may_show: Callable[[Any], bool] | None = None) -> dict[str, Any]:
    """The agent's first few rechecks, to add to a result. It never fails: they are asked again with the next.

    `may_show` judges a memory by its metadata, for a framework that keeps its end users apart by that.
    """
    try:
        asked = await client._aside().rechecks(first=MOST_SIFTED if may_show else MOST_RECHECKS + 1)
        if may_show:
            asked = [_sifted(each, may_show) for each in asked if may_show(each.memory.metadata)]
        shown = asked[:MOST_RECHECKS]
        corrections = [cause.correction for each in shown for cause in each.because[:MOST_CAUSES]]
        await client._note_reads(each.id for each in corrections if each)
    except CrewmindError:
        return {}
    if not shown:
        return {}
    explained: set[str] = set()
    notes = [_question(each, explained) for each in shown]
    return {"rechecks": {"question": QUESTION + (" More will follow." if asked != shown else ""), "notes": notes}}


def pending_text(client: Client, may_show: Callable[[Any], bool]) -> str:
    asked = finish(pending(client._core, may_show))
    return json.dumps(asked, ensure_ascii=False) if asked else ""


def _sifted(recheck: RecheckDetails, may_show: Callable[[Any], bool]) -> RecheckDetails:
    because = [cause for cause in recheck.because if may_show((cause.correction or cause).metadata)]
    because = [cause for cause in because if may_show(cause.metadata)]
    return recheck.model_copy(
        update={"because": because, "draft": recheck.draft if because == recheck.because else None}
    )


def _question(recheck: RecheckDetails, explained: set[str]) -> dict[str, Any]:
    """A cause that several notes share is explained with the first."""
    causes = recheck.because[:MOST_CAUSES]
    because = [{"id": handle(each.id)} if each.id in explained else _explained(each) for each in causes]
    explained.update(each.id for each in causes)
    draft = {"suggested_answer": recheck.draft.model_dump(exclude_none=True)} if recheck.draft else {}
    return {
        "id": handle(recheck.id),
        "your_note": _shortened(recheck.memory.content),
        "because": because or "Something behind it was erased, or was withdrawn and is not yours to read.",
        **draft,
    }


def _explained(cause: Cause) -> dict[str, str]:
    texts = {
        "id": handle(cause.id),
        "outdated" if cause.status == "SUPERSEDED" else "withdrawn": cause.content,
        "why": " ".join(each.reason for each in cause.retractions if each.reason),
        "correction": cause.correction.content if cause.correction else "",
    }
    return {name: _shortened(text) for name, text in texts.items() if text}


def _shortened(text: str) -> str:
    """Both ends are kept, since a task's result follows its description."""
    half = QUOTED_CHARACTERS // 2
    return text if len(text) <= QUOTED_CHARACTERS else f"{text[:half]} … {text[-half:]}"
