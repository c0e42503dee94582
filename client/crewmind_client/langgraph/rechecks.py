"""Puts an agent's rechecks to the chat model that its graph calls, before that call and apart from it.

A store can reach neither a prompt nor a model's tools. In a call of their own the questions also stay out of the
graph's state and stream, so one end user is never shown another's items.
"""

import asyncio
import logging
from contextlib import suppress
from functools import wraps
from typing import Any

from langchain_core.language_models import BaseChatModel
from langgraph.config import get_config, get_store
from langgraph.constants import TAG_NOSTREAM

from crewmind_client.langgraph.store import CrewmindStore

log = logging.getLogger(__name__)

MOST_ROUNDS = 3
RECHECKING = "crewmind:recheck"
"""The tag of those calls."""


def ask_chat_models() -> None:
    invoke, ainvoke = BaseChatModel.invoke, BaseChatModel.ainvoke

    @wraps(invoke)
    def asking(model: BaseChatModel, input: Any, config: Any = None, **options: Any) -> Any:
        if store := _store_that_asks(config):
            _ask(model, store)
        return invoke(model, input, config, **options)

    @wraps(ainvoke)
    async def asking_async(model: BaseChatModel, input: Any, config: Any = None, **options: Any) -> Any:
        if store := _store_that_asks(config):
            await asyncio.to_thread(_ask, model, store)
        return await ainvoke(model, input, config, **options)

    BaseChatModel.invoke, BaseChatModel.ainvoke = asking, asking_async  # type: ignore[assignment, method-assign]


def _store_that_asks(config: Any) -> CrewmindStore | None:
    with suppress(RuntimeError, KeyError):  # No graph is running.
        tags = (config or get_config()).get("tags") or ()
        if isinstance(store := get_store(), CrewmindStore) and store.asks_rechecks and RECHECKING not in tags:
            return store
    return None


def _ask(model: BaseChatModel, store: CrewmindStore) -> None:
    """The same questions are not put twice in a row. The graph's own call goes ahead whatever happens."""
    try:
        for _ in range(MOST_ROUNDS):
            if not (asked := store.recheck_prompt()) or hash(asked) == store.last_asked:
                return
            store.last_asked, tool = hash(asked), store.recheck_tool()
            for call in model.bind_tools([tool]).invoke(asked, {"tags": [RECHECKING, TAG_NOSTREAM]}).tool_calls:
                if call["name"] == tool.name:
                    tool.invoke(call["args"])
    except Exception as error:
        log.warning("The model could not be asked to recheck its notes: %r", error)
