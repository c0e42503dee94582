"""The console's pages in Chromium, from their address until they have all their data."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from benchmarks.interfaces.cases import FLOOR, Case, Cases
from benchmarks.interfaces.store import SUBJECT, Store
from tests.console.chromium import new_page, settle, sign_in


@contextmanager
def pages(browser: Any, store: Store) -> Iterator[Cases]:
    paths = {
        FLOOR: "/recall",  # An empty form.
        "overview": "/",
        "memories": "/memories",
        "one memory": f"/memories/{store.known}",
        "a subject": f"/subjects/about?name={SUBJECT}",
        "a session": f"/sessions/{store.session}",
        "lineage": f"/graph/{store.known}",
        "review": "/review",
        "conflicts": "/review/conflicts",
        "audit": "/audit",
        "a retraction": f"/audit/retractions/{store.retraction}",
        "agents": "/admin",
    }
    page = new_page(browser, base_url=store.url)

    def visit(path: str) -> None:
        page.goto(path)
        settle(page)

    with closing(page.context):
        sign_in(page, "/", store.agent.key)
        yield {name: Case(visit, lambda path=path: path) for name, path in paths.items()}
