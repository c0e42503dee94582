"""A space's policy, as a pure function."""

from crewmind.policy.witnesses import Support
from crewmind_graph.spaces import Space


def shortfalls(space: Space, support: Support, reviewed: bool) -> list[str]:
    """Why the policy does not accept a claim, each with what would help. Empty if it does."""
    reasons = []
    if support.independent_sources < space.min_independent_sources:
        reasons.append(
            f"It has {support.independent_sources} of the {space.min_independent_sources} independent sources that "
            f"{space.name!r} needs. Another agent must propose the same claim from a source of its own."
        )
    if support.trust < space.min_trust:
        reasons.append(
            f"Its trust is {support.trust:g}, and {space.name!r} needs {space.min_trust:g}. "
            "A more trusted agent must propose the same claim from its own evidence."
        )
    if space.require_review and not reviewed:
        reasons.append(f"A curator must review whatever enters {space.name!r}.")
    return reasons
