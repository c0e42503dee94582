"""How the time to retract grows with the number of descendants, in a graph full of diamonds."""

import time

from benchmarks.client import Agent
from benchmarks.running import arguments, operator_of, table

WIDTH = 50


def diamonds(agent: Agent, descendants: int) -> str:
    """Layers in which each memory derives from three of the layer above, so paths multiply by three a layer."""
    layer = [root] = agent.remember([{"content": "The root."}])
    for depth in range(descendants // WIDTH):
        parents = [list({layer[(n + step) % len(layer)] for step in range(3)}) for n in range(WIDTH)]
        layer = agent.remember(
            [{"content": f"Finding {depth}-{n}.", "derivedFrom": each} for n, each in enumerate(parents)]
        )
    return root


def main() -> None:
    given, rows = arguments(__doc__).parse_args(), []
    with operator_of(given.url) as operator:
        for size in (200, 1_000, 10_000):  # The first only has Neo4j plan and compile.
            agent = operator.new_crew("diamonds")
            root = diamonds(agent, size)
            began = time.perf_counter()
            result = agent.call(
                'mutation($id: ID!) { retract(id: $id, reason: "Wrong.") { quarantinedCount } }', id=root
            )
            seconds = time.perf_counter() - began
            rows.append((f"{result['quarantinedCount']:,}", seconds, f"{1000 * seconds / size:.2f}"))
    print(table(("Quarantined", "Seconds", "ms each"), rows[1:]))


if __name__ == "__main__":
    main()
