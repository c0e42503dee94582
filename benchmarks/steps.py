"""Makes a few memories count as large work, so that its steps can be tried without storing thousands."""


def step_sizes(step: int, mark_step: int, finished_at_once: int) -> dict[str, int]:
    """The constants to patch, by their dotted names."""
    stepping = ("crewmind_graph.tasks", "crewmind.retraction.spreading", "crewmind.lifecycle.erasure.service")
    marking = ("crewmind.store.tasks", "crewmind.store.status", "crewmind.retraction.spreading")
    return {
        **{f"{module}.STEP": step for module in (*stepping, "crewmind.lifecycle.erasure.eraser")},
        **{f"{module}.MARK_STEP": mark_step for module in marking},
        "crewmind.store.tasks.FINISHED_AT_ONCE": finished_at_once,
    }
