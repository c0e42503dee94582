"""Makes each CrewAI task a run, and notes which tasks' results it is handed."""

from itertools import takewhile
from typing import Any

from crewai.context import get_current_task_id
from crewai.hooks.dispatch import InterceptionPoint, register
from crewai.memory.unified_memory import Memory

from crewmind_client import runs


def current_task() -> runs.Trail | None:
    return _trail(id) if (id := get_current_task_id()) else None


def whole_memory(memory: Any) -> Any:
    """The memory behind a scope or a slice."""
    return getattr(memory, "_memory", memory)


def follow_tasks() -> None:
    runs.FRAMEWORKS.append(current_task)
    register(InterceptionPoint.PRE_STEP, _note_handover)


def _trail(task_id: object) -> runs.Trail:
    return runs.trail_named(f"crewai:{task_id}")


def _note_handover(step: Any) -> None:
    """A step's payload is the text that its task is handed."""
    if step.kind != "task" or not step.payload:
        return
    earlier = step.task.context
    if not isinstance(earlier, list):  # By default a task is handed the results of all before it.
        earlier = list(takewhile(lambda each: each is not step.task, getattr(step.agent.crew, "tasks", ())))
    for task in earlier:
        if isinstance(memory := whole_memory(getattr(task.agent, "memory", None)), Memory):
            memory.drain_writes()  # Its result is saved in the background.
    _trail(step.task.id).earlier = [_trail(each.id) for each in earlier]
