"""The interfaces that a running program calls: GraphQL, both clients, the tools and MCP."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import hatch_build
from benchmarks.interfaces.cases import FLOOR, Case, Cases
from benchmarks.interfaces.store import SOURCE, SUBJECT, Store
from crewmind_client import Tools

ROOT = Path(__file__).parents[2]
BATCH = 20
REASON = "It was wrong."

CALL_EACH_LINE = """
import { createInterface } from "node:readline";
const { Crewmind } = await import(process.argv[1]);
const client = new Crewmind();
for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...given] = JSON.parse(line);
  await client[method](...given);
  console.log("done");
}"""


@contextmanager
def graphql(store: Store) -> Iterator[Cases]:
    """With only the fields that an agent would use."""
    agent, text = store.agent, store.text
    context = "query($text: String!) { context(query: $text) { text } }"
    observe = "mutation($text: String!, $id: ID!) { observe(turns: [{content: $text}], sessionId: $id) { kept } }"
    yield {
        FLOOR: Case(lambda _: agent.call("{ viewer { name } }")),
        "recall": Case(agent.recall, text, 1),
        "context": Case(lambda query: agent.call(context, text=query), text, 1),
        "remember": Case(lambda content: agent.remember([{"content": content}]), text, 1),
        "observe": Case(lambda turn: agent.call(observe, text=turn, id=store.session), store.turn, 1),
    }


@contextmanager
def python(store: Store) -> Iterator[Cases]:
    """Every feature, since the other interfaces send the same operations."""
    client, writer, text, note, known = store.client, store.writer, store.text, store.note, store.known

    def fact() -> str:
        [observed] = writer.observe([store.turn()], subject=text()[:30].strip())
        return writer.facts(observed.memory)[0].id

    def subject() -> str:
        writer.remember(text(), subject="leaving")
        return "leaving"

    def retraction() -> object:
        return client.retract(note(), REASON)

    def session() -> object:
        writer.observe([text(), text()], session_id=(started := writer.start_session()).id)
        return started

    yield {
        FLOOR: Case(lambda _: client.graphql("{ viewer { name } }")),
        "recall": Case(client.recall, text, 1),
        "recall, as of a time": Case(lambda query: client.recall(query, as_of=datetime.now(UTC)), text, 1),
        "recall, high effort": Case(lambda query: client.recall(query, effort="HIGH"), text, 1),
        "context": Case(client.context, text, 1),
        "profile": Case(lambda _: client.profile(SUBJECT)),
        "about an entity": Case(lambda _: client.about_entity("Wikipedia")),
        "one memory": Case(lambda _: client.memory(known)),
        "list 50": Case(lambda _: list(islice(client.memories(page_size=50), 50))),
        "count": Case(lambda _: client.count()),
        "subjects": Case(lambda _: list(client.subjects())),
        "conflicts": Case(lambda _: client.conflicts()),
        "changes": Case(lambda _: client.recent_changes()),
        "rechecks": Case(lambda _: client.rechecks()),
        "story": Case(lambda _: client.story(known)),
        "evidence": Case(lambda _: client.evidence(memory=known)),
        "verify the audit": Case(lambda _: client.verify_audit()),
        "known to": Case(lambda _: client.known_to("admin", datetime.now(UTC))),
        "traceable": Case(client.traceable, text),
        "source impact": Case(lambda _: client.source_impact(SOURCE)),
        "subject reads": Case(lambda _: client.subject_reads(SUBJECT)),
        "weak beliefs": Case(lambda _: client.weak_beliefs()),
        "belief changes": Case(lambda _: client.belief_changes(since=store.began)),
        "activity": Case(lambda _: client.activity("admin")),
        "holdings": Case(lambda _: client.holdings(SUBJECT)),
        "remember": Case(writer.remember, text, 1),
        f"remember {BATCH}": Case(writer.remember_all, lambda: [text() for _ in range(BATCH)], BATCH),
        "observe": Case(lambda turn: writer.observe([turn], subject=SUBJECT), store.turn, 1),
        "end a session": Case(writer.end_session, session),
        "revise": Case(lambda old: client.revise(old, text()), note, 1),
        "mark": Case(lambda memory: client.mark(memory, pinned=True), note),
        "promote": Case(client.promote, note),
        "archive": Case(lambda memory: client.archive([memory]), note),
        "retract": Case(lambda memory: client.retract(memory, REASON), note),
        "retract a fact": Case(lambda id: writer.retract_fact(id, REASON), fact),
        "undo a retraction": Case(client.undo_retraction, retraction),
        "forget": Case(lambda memory: client.forget([memory]), note),
        "forget a fact": Case(writer.forget_fact, fact),
        "erase a subject": Case(client.erase_subject, subject),
    }


@cache
def _typescript_package() -> Path:
    subprocess.run([ROOT / "scripts/pack-typescript"], check=True, capture_output=True)
    return ROOT / "typescript/dist/index.js"


@contextmanager
def typescript(store: Store) -> Iterator[Cases]:
    command = [hatch_build.node() / "bin/node", "--input-type=module", "-e", CALL_EACH_LINE, _typescript_package()]
    variables = {"CREWMIND_URL": store.url, "CREWMIND_KEY": store.agent.key}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, text=True) as node:

        def call(*method_and_arguments: object) -> None:
            print(json.dumps(method_and_arguments), file=node.stdin, flush=True)
            if not (node.stdout and node.stdout.readline()):
                raise SystemExit(f"The TypeScript client failed at {method_and_arguments[0]}.")

        text, note = store.text, store.note
        yield {
            FLOOR: Case(lambda _: call("changeCursor")),
            "recall": Case(lambda query: call("recall", query), text, 1),
            "context": Case(lambda query: call("context", query), text, 1),
            "profile": Case(lambda _: call("profile", {"subject": SUBJECT})),
            "remember": Case(lambda content: call("remember", content), text, 1),
            "observe": Case(lambda turn: call("observe", [{"content": turn}], {"subject": SUBJECT}), store.turn, 1),
            "revise": Case(lambda old: call("revise", old.id, text()), note, 1),
            "promote": Case(lambda memory: call("promote", memory.id), note),
            "retract": Case(lambda memory: call("retract", memory.id, REASON), note),
        }


@contextmanager
def tools(store: Store) -> Iterator[Cases]:
    offered = Tools(store.client)

    def call(name: str, **arguments: object) -> None:
        if (result := offered.call(name, arguments)).is_error:
            raise SystemExit(f"{name} failed: {result.text}")

    yield {FLOOR: Case(lambda _: store.client.graphql("{ viewer { name } }")), **_tool_cases(store, call)}


@contextmanager
def mcp(store: Store) -> Iterator[Cases]:
    headers = {"Authorization": f"Bearer {store.agent.key}", "Accept": "application/json, text/event-stream"}

    def send(method: str, **parameters: object) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        return store.agent.http.send("POST", "/mcp", message, headers)["result"]

    def call(name: str, **arguments: object) -> None:
        if (result := send("tools/call", name=name, arguments=arguments)).get("isError"):
            raise SystemExit(f"{name} failed: {result}")

    yield {
        FLOOR: Case(lambda _: store.agent.call("{ viewer { name } }")),
        "tools/list": Case(lambda _: send("tools/list")),
        **_tool_cases(store, call),
    }


def _tool_cases(store: Store, call: Callable[..., None]) -> Cases:
    text, note = store.text, store.note
    return {
        "search_memory": Case(lambda query: call("search_memory", query=query), text, 1),
        "get_context": Case(lambda query: call("get_context", query=query), text, 1),
        "get_profile": Case(lambda _: call("get_profile")),
        "get_changes": Case(lambda _: call("get_changes")),
        "explain_memory": Case(lambda _: call("explain_memory", id=store.known)),
        "check_token_count": Case(lambda some: call("check_token_count", text=some), text),
        "add_memory": Case(lambda content: call("add_memory", content=content), text, 1),
        "update_memory": Case(lambda old: call("update_memory", id=old.id, content=text()), note, 1),
        "promote_memory": Case(lambda memory: call("promote_memory", id=memory.id), note),
        "delete_memory": Case(lambda memory: call("delete_memory", id=memory.id, reason=REASON), note),
    }
