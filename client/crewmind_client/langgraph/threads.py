"""Makes each LangGraph thread a run."""

from langgraph.config import get_config

from crewmind_client import runs


def follow_threads() -> None:
    runs.FRAMEWORKS.insert(0, _current_thread)  # A node may run another framework, and the thread remembers more.


def _current_thread() -> runs.Trail | None:
    try:
        thread = get_config().get("configurable", {}).get("thread_id")
    except RuntimeError:  # No graph is running.
        return None
    return None if thread is None else runs.trail_named(f"langgraph:{thread}")
