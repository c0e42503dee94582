"""Whether time grows in step with the work, and what one agent's import does to another's recalls."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from benchmarks.client import Agent
from benchmarks.running import arguments, operator_of, percentiles, table, timed

USUAL = 300


def notes(size: int, **fields: object) -> list[dict[str, object]]:
    return [
        {"content": f"Marlowe logged parcel {n} at the depot, and it weighed {n % 40} kg.", **fields}
        for n in range(size)
    ]


def milliseconds(call: Callable[[], object], times: int = 1) -> float:
    return percentiles(timed(lambda _: call(), range(times))[1])[0]


def at_size(operator: Agent, size: int) -> dict[str, float]:
    agent = operator.new_crew("growth")
    session = agent.start_session()
    agent.remember(notes(size, sessionId=session))
    context = 'query($id: ID) { context(query: "How heavy was parcel 7?", sessionId: $id) { tokens } }'
    found = {
        "One more turn, naming the same entity": milliseconds(lambda: agent.remember(notes(1, sessionId=session)), 30),
        "A context for the session": milliseconds(lambda: agent.call(context, id=session), 9),
        "Ending the session": milliseconds(
            lambda: agent.call("mutation($id: ID!) { endSession(id: $id) { id } }", id=session)
        ),
        "Export": milliseconds(agent.export, 3),
        "`verifyAudit`": milliseconds(lambda: agent.call("{ verifyAudit { intact } }"), 3),
    }
    last: list[str] = []
    for n in range(size // 3):
        last = agent.remember([{"content": f"Step {n}.", "derivedFrom": last}])
    lineage = "query($id: ID!) { memory(id: $id) { lineage { depth } } }"
    return found | {"`lineage` of a chain a third as long": milliseconds(lambda: agent.call(lineage, id=last[0]), 5)}


def beside_an_import(operator: Agent) -> list[tuple[str, float, float]]:
    reader, importer, stop = operator.new_crew("reader"), operator.new_crew("importer"), threading.Event()
    reader.remember(notes(500))
    numbers = count()

    def recalls() -> tuple[float, float]:
        return percentiles(timed(lambda _: reader.recall(f"How heavy was parcel {next(numbers)}?"), range(200))[1])

    def keep_importing() -> None:
        while not stop.is_set():
            importer.remember(notes(500))

    recalls()
    quiet = recalls()
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(keep_importing)
        busy = recalls()
        stop.set()
        importing.result()
    return [("Nothing else", *quiet), ("Another agent's import", *busy)]


def main() -> None:
    with operator_of(arguments(__doc__).parse_args().url) as operator:
        _, usual, tenfold = (at_size(operator, size) for size in (USUAL // 2, USUAL, 10 * USUAL))  # The first warms up.
        rows = [(name, usual[name], tenfold[name], f"{tenfold[name] / usual[name]:.1f}×") for name in usual]
        print(table(("ms", f"{USUAL} turns", f"{10 * USUAL:,} turns", "Growth"), rows))
        print(table(("Recall beside", "p50 ms", "p95 ms"), beside_an_import(operator)))


if __name__ == "__main__":
    main()
