"""A thin GraphQL client for tests: what an agent sends, and nothing that the server could share with it."""

import itertools
import json
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import httpx
import pytest
from graphql import build_schema

ROOT = Path(__file__).parents[1]

MEMORY = """id content kind status tier origin subject speaker category tags metadata sources occurredAt createdAt
            stale needsReview held version reason space { name } author { name }"""
PROMOTION = f"id status reasons independentSources memory {{ {MEMORY} }}"
RETRACTION = "id retractedCount quarantinedCount exposedAgents { name } exposureComplete"
ERASURE = "id erasedCount erasedIds reviewCount forReview { id } objectsPending"


class Refused(Exception):
    def __init__(self, error):
        super().__init__(f"{error['extensions']['code']}: {error['message']}")
        self.code, self.message = error["extensions"]["code"], error["message"]


@contextmanager
def refused(code, match=""):
    with pytest.raises(Refused, match=match or None) as caught:
        yield caught
    assert caught.value.code == code, caught.value


def doc_page(name):
    [file] = (ROOT / "docs").glob(f"*/{name}.md")
    return file.read_text()


def ids(memories):
    return [memory["id"] for memory in memories]


def contents(memories):
    return [memory["content"] for memory in memories]


def names(agents):
    return sorted(agent["name"] for agent in agents)


@dataclass(frozen=True)
class Server:
    url: str
    http: httpx.Client
    pid: int | None = None
    """If it has a process of its own."""

    def agent(self, key, name="admin"):
        return Agent(self, key, name)


@dataclass(frozen=True)
class Agent:
    server: Server
    key: str
    name: str
    subject: str | None = None
    run: str | None = None

    @property
    def headers(self):
        confined = {} if self.subject is None else {"Crewmind-Subject": self.subject.encode()}
        return {"Authorization": f"Bearer {self.key}"} | confined | ({"Crewmind-Run": self.run} if self.run else {})

    def confined(self, subject):
        return replace(self, subject=subject)

    def in_run(self, run):
        return replace(self, run=run)

    def on(self, server):
        return replace(self, server=server)

    def post(self, query, /, **variables):
        body = json.dumps({"query": query, "variables": variables})
        return self.server.http.post(f"{self.server.url}/graphql", content=body, headers=self.headers).json()

    def send(self, query, /, **variables):
        body = self.post(query, **variables)
        for error in body.get("errors", ()):
            raise Refused(error)
        return body["data"]

    def call(self, operation, selection="", /, **arguments):
        kind, types = signatures()[operation]
        declared = ", ".join(f"${name}: {types[name]}" for name in arguments)
        passed = ", ".join(f"{name}: ${name}" for name in arguments)
        head, call = (f"{kind}({declared})", f"{operation}({passed})") if arguments else (kind, operation)
        return self.send(f"{head} {{ {call} {f'{{ {selection} }}' if selection else ''} }}", **arguments)[operation]

    def add_agent(self, name, role="MEMBER"):
        return self.server.agent(self.call("createAgent", "key", name=name, role=role)["key"], name)

    def remember_all(self, memories, selection=MEMORY):
        inputs = [{"content": each} if isinstance(each, str) else each for each in memories]
        batches = (inputs[start : start + 500] for start in range(0, len(inputs), 500))
        return list(itertools.chain.from_iterable(self.call("remember", selection, memories=each) for each in batches))

    def remember(self, content, **fields):
        return self.remember_all([{"content": content, **fields}])[0]

    def write(self, content, **fields):
        return self.remember(content, **fields)["id"]

    def memory(self, id, selection=MEMORY):
        return self.call("memory", selection, id=id)

    def status(self, id):
        return self.memory(id, "status")["status"]

    def memories(self, selection=MEMORY, **filter):
        return self.call("memories", f"nodes {{ {selection} }}", filter=filter, first=1000)["nodes"]

    def recall(self, query, selection=MEMORY, **arguments):
        hits = self.call("recall", f"hits {{ memory {{ {selection} }} }}", query=query, **arguments)["hits"]
        return [hit["memory"] for hit in hits]

    def context(self, query, selection="text tokens omitted memories { id content }", **arguments):
        return self.call("context", selection, query=query, **arguments)

    def start_session(self, **arguments):
        return self.call("startSession", "id", **arguments)["id"]

    def converse(self, turns, **arguments):
        """A new session with these turns. Returns its id and theirs."""
        session = self.start_session(**arguments)
        inputs = [({"content": turn} if isinstance(turn, str) else turn) | {"sessionId": session} for turn in turns]
        return session, ids(self.remember_all(inputs, "id"))

    def end_session(self, id, **arguments):
        selection = f"endedAt episode {{ {MEMORY} writtenByModel derivedFrom {{ id }} }}"
        return self.call("endSession", selection, id=id, **arguments)

    def promote(self, id, **arguments):
        return self.call("promote", PROMOTION, id=id, **arguments)

    def share(self, content, **fields):
        """Writes privately and promotes. Returns the original's id and the copy's."""
        original = self.write(content, **fields)
        return original, self.promote(original)["memory"]["id"]

    def revise(self, id, content, **arguments):
        return self.call("revise", MEMORY, id=id, content=content, **arguments)

    def retract(self, id, selection=RETRACTION, reason="It was wrong.", **arguments):
        return self.call("retract", selection, id=id, reason=reason, **arguments)

    def standing(self, id):
        """Its status, or SUSPECT."""
        memory = self.memory(id, "status suspect")
        return "SUSPECT" if memory["suspect"] else memory["status"]

    def rechecks(self):
        return ids(self.call("rechecks", "id"))

    def answer(self, id, still_holds, **arguments):
        return self.call("answerRecheck", "id status suspect", id=id, stillHolds=still_holds, **arguments)

    def forget(self, *ids, **arguments):
        return self.call("forget", ERASURE, ids=ids, **arguments)

    def set_policy(self, space="shared", **policy):
        self.call("setPolicy", "id", space=space, policy=policy)

    def configure(self, space="private", **settings):
        self.call("setSpaceSettings", "id", space=space, settings=settings)

    def team(self, name, **grants):
        self.call("createSpace", "id", name=name)
        for agent, permission in grants.items():
            self.call("setAccess", "id", space=name, agent=agent, permission=permission)

    def work(self, *workers, **arguments):
        """Runs workers to the end, and returns how much each changed."""
        runs = self.call("runWorkers", "name changed error", names=workers or None, **arguments)
        assert [run["error"] for run in runs] == [None] * len(runs)
        return {run["name"]: run["changed"] for run in runs}

    def changes_made(self):
        """The crew's events, less those that reading adds."""
        events = self.call("events", "nodes { sequence action }", newestFirst=True, first=1000)["nodes"]
        return [each for each in events if each["action"] != "READS_ANCHORED"]

    def verify(self, **arguments):
        selection = "intact events head { sequence hash } problem { sequence memoryId description }"
        return self.call("verifyAudit", selection, **arguments)


@cache
def public_schema():
    return build_schema((ROOT / "schema.graphql").read_text())


@cache
def signatures():
    """Each operation's kind, and its arguments' types."""
    roots = {"query": public_schema().query_type, "mutation": public_schema().mutation_type}
    return {
        name: (kind, {argument: str(each.type) for argument, each in field.args.items()})
        for kind, root in roots.items()
        for name, field in root.fields.items()
    }
