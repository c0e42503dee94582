"""Makes a few memories count as large work."""

from benchmarks.steps import step_sizes


def take_small_steps(monkeypatch, **sizes):
    for name, size in step_sizes(**sizes).items():
        monkeypatch.setattr(name, size)
    monkeypatch.setattr("crewmind.sessions.summaries.MOST_SOURCES", 5)
