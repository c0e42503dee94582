from datetime import timedelta

import pytest


@pytest.fixture
def write(ada, clock):
    """Ada's shared notes, a day apart and ending yesterday, with the workers run. Returns their ids."""

    def write(*notes, work=True, **fields):
        times = (clock() - timedelta(days=len(notes) - n) for n in range(len(notes)))
        given = (note if isinstance(note, dict) else {"content": note} for note in notes)
        shared = {"space": "shared"} | fields
        stored = ada.remember_all(
            shared | {"occurredAt": at.isoformat()} | one for one, at in zip(given, times, strict=True)
        )
        if work:
            for worker in ("READ", "DETECT_CONFLICTS", "READ"):
                ada.work(worker)
        return [memory["id"] for memory in stored]

    return write
