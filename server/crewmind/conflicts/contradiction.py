"""When to believe an NLI model that says two texts contradict each other."""

import re
from collections.abc import Sequence

from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.text.statements import statements
from crewmind.nlp.text.supersession import adds_up
from crewmind.policy.claims import LONGEST_JUDGED, figures, lacks_names_of, normalised

NEAR = 0.5
"""The least calibrated similarity at which the model is asked: it calls unrelated sentences contradictions too."""
SURE = 0.9

_PRONOUN = re.compile(r"(?:I|We|You|They|He|She|It)\b")
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|will|would|must|should|can|cannot|does|did|do)(?:n't)?\b|\b[a-z]{2,}(?:ed|[^su]s)\b"
)


def about_different_things(one: str, other: str) -> bool:
    """Whether each opens with a name or number that the other never mentions, as two orders or two people do."""
    ours, theirs = _opening(one), _opening(other)
    numbered = figures(ours) - figures(other) and figures(theirs) - figures(one)
    return bool(numbered) or (lacks_names_of(other, ours) and lacks_names_of(one, theirs))


def _opening(text: str) -> str:
    verb = _PRONOUN.match(text) or _VERB.search(text)
    return " ".join(text[: verb.start() if verb else None].split()[:8])


def _add_up(one: str, other: str) -> bool:
    """The model takes a second hobby or language for a contradiction of the first."""
    ours, theirs = statements(one), statements(other)
    return len(ours) == len(theirs) == 1 and adds_up(*ours, *theirs)


async def contradictions(cross_encoders: CrossEncoders, text: str, near: Sequence[str]) -> list[float | None]:
    """For each of the near texts, the probability that it contradicts this one, or None if it is not to be flagged."""
    asked = [
        other
        for other in dict.fromkeys(near)
        if max(len(text), len(other)) <= LONGEST_JUDGED
        and normalised(other) != normalised(text)
        and not about_different_things(text, other)
        and not _add_up(text, other)
    ]
    ways = await cross_encoders.both_ways([(text, other) for other in asked])
    found = {other: min(way.contradiction for way in both) for other, both in zip(asked, ways, strict=True)}
    return [found[other] if found.get(other, 0) >= SURE else None for other in near]
