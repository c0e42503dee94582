"""Makes each LangGraph thread a run, and each invocation of a graph that has no thread."""

import threading
import uuid
from functools import lru_cache

from langgraph.config import get_config
from langgraph.runtime import RunControl, get_runtime

from crewmind_client import runs

_naming = threading.Lock()


def follow_threads() -> None:
    runs.FRAMEWORKS.insert(0, _current_thread)  # A node may run another framework, and the thread remembers more.


def _current_thread() -> runs.Trail | None:
    try:
        thread = get_config().get("configurable", {}).get("thread_id")
    except RuntimeError:  # No graph is running.
        return None
    if thread is None and (runtime := get_runtime()) and runtime.control:
        with _naming:
            thread = _name_of(runtime.control)
    return None if thread is None else runs.trail_named(f"langgraph:{thread}")


@lru_cache(runs.REMEMBERED_TRAILS)
def _name_of(invocation: RunControl) -> str:
    """All the nodes and subgraphs of one invocation share its control."""
    return uuid.uuid4().hex
