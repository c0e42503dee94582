"""The dates that a memory tells of, which are kept on its node so that it can be found by them."""

from crewmind.nlp.text.dates import told_periods
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.speakers import is_program
from crewmind_graph.told_dates import ToldDates


def dates_told_in(memory: Memory, text: str) -> ToldDates:
    """A summary's "yesterday" is not its own, and a long answer's dates are mostly examples and plans."""
    is_timeless = memory.origin is Origin.SUMMARY or (is_program(memory.spoken_as) and len(text) > 1_000)
    told = [] if is_timeless else told_periods(text, memory.occurred_at)
    return ToldDates([(start.timestamp(), end.timestamp()) for start, end in told])
