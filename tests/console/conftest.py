"""Pages in a real Chromium. Whatever a test does, its pages must not fail, leave the server or put the key in a URL."""

from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from crewmind.cli.demo import load_demo
from crewmind_client import Client
from tests.api import Agent
from tests.console.chromium import chromium, find_chromium, new_page, sign_in


@pytest.fixture(scope="package")  # No longer: while Playwright runs, this thread cannot start an event loop.
def browser():
    if not find_chromium():
        pytest.skip("There is no Chromium on PATH.")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, server):
    """Opens an address in a new browser profile, and signs in there as the agent."""
    pages, keys, addresses, faults = [], [], [], []

    def visit(agent, path="/", **options):
        page = new_page(browser, base_url=server.url, **options)
        pages.append(page)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.on("framenavigated", lambda frame: addresses.append(frame.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: faults.extend([line.text] if "Content Security Policy" in line.text else []))
        if agent:
            keys.append(agent.key)
            sign_in(page, path, agent.key)
        else:
            page.goto(path)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert faults == []
    assert {urlsplit(each).netloc for each in addresses} - {""} == {urlsplit(server.url).netloc}
    assert [each for each in addresses if any(key in each for key in keys)] == []


@dataclass(frozen=True)
class Demo:
    name: str
    agents: dict[str, Agent]

    def __getattr__(self, name):
        return self.agents[name]

    def id_of(self, text):
        statuses = ["ACTIVE", "RETRACTED"]
        return next(each["id"] for each in self.admin.memories(statuses=statuses) if each["content"] == text)


@pytest.fixture(scope="package")
def demo(server, operator):
    """The demo crew, under a name of its own. The tests share it, so none of them may change it."""
    name = f"demo {uuid4().hex}"
    with Client(server.url, operator.key) as client:
        keys = load_demo(client, name)
    demo = Demo(name, {agent: server.agent(key, agent) for agent, key in keys.items()})
    for worker in ("DETECT_CONFLICTS", "READ"):
        demo.admin.work(worker)
    return demo
