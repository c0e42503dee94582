"""A small story, loaded through the API into a crew of its own.

A shop's checkout turns slow. One agent blames the payment provider and is retracted; two others find the real cause
independently; an estimate is echoed, held for review, and contradicts an older one.
"""

import base64
import json
import shlex
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from crewmind.cli.remote import Refused, Remote
from crewmind.runtime.home import Home, read_secret
from crewmind_graph.local.files import write_private

QUERY = """{ recall(query: "Why is checkout slow?", limit: 3) { hits { score memory { content author { name } \
lineage { depth author { name } } } } } }"""

ROLES = dict.fromkeys(("monitor", "scout", "investigator", "dba", "planner", "support"), "MEMBER") | {
    "reviewer": "CURATOR",
    "auditor": "AUDITOR",
}
ALERT = "Checkout latency rose from 200 ms to 4 s after release 7.3."
RUMOUR = "The payment provider PayFlow has an outage in Europe."
CAUSE = "Checkout is slow because release 7.3 dropped the index on orders.customer_id."
OLD_ESTIMATE = "Rebuilding the orders index takes 10 minutes."
ESTIMATE = "Rebuilding the orders index takes 40 minutes."


def demo_instructions(home: Home, url: str) -> str:
    keys = json.loads(home.demo_keys.read_text()) if home.demo_keys.exists() else {}
    if not _works(Remote(url, keys.get("admin", "none"))):
        keys = load_demo(Remote(url, read_secret(home.admin_key)))
        write_private(home.demo_keys, json.dumps(keys, indent=2))
    header, body = f"Authorization: Bearer {keys['planner']}", json.dumps({"query": QUERY})
    return (
        f"The demo crew's keys are in {home.demo_keys}. Sign in at {url} with its admin's, or ask as its planner:\n\n"
        f"curl -s {url}/graphql -H {shlex.quote(header)} -H 'Content-Type: application/json' -d {shlex.quote(body)}\n"
    )


def _works(remote: Remote) -> bool:
    try:
        remote.call("{ viewer { id } }")
    except Refused as error:
        if error.code != "UNAUTHENTICATED":
            raise
        return False
    return True


@dataclass(frozen=True)
class _Agent(Remote):
    def write(self, content: str, *parents: str, **fields: object) -> str:
        query = "mutation($memory: MemoryInput!) { remember(memories: [$memory]) { id } }"
        return str(self.call(query, memory={"content": content, "derivedFrom": parents, **fields})[0]["id"])

    def share(self, content: str, *parents: str, **fields: object) -> str:
        return self.write(content, *parents, space="shared", **fields)

    def propose(self, id: str) -> Any:
        query = 'mutation($id: ID!) { promote(id: $id, space: "verified", publish: [SOURCES]) { memory { id } } }'
        return self.call(query, id=id)["memory"]

    def recall(self, question: str) -> None:
        query = "query($text: String!) { recall(query: $text, limit: 3, effort: LOW) { hits { memory { id } } } }"
        self.call(query, text=question)

    def start(self, space: str, name: str, subject: str | None = None) -> str:
        query = """mutation($space: String!, $name: String, $subject: String) {
                       startSession(space: $space, externalId: $name, subject: $subject) { id } }"""
        return str(self.call(query, space=space, name=name, subject=subject)["id"])

    def end(self, session: str) -> str:
        query = "mutation($id: ID!) { endSession(id: $id, outcome: SUCCESS) { episode { id } } }"
        return str(self.call(query, id=session)["episode"]["id"])


_Crew = dict[str, _Agent]


def load_demo(operator: Remote, name: str = "demo") -> dict[str, str]:
    """Returns each agent's key. The background worker flags the conflict, so that no start waits for its model."""
    crew = _form_crew(operator, name)
    _earlier_this_year(crew)
    alert = _raise_alert(crew)
    rumour = _spread_rumour(crew, alert)
    cause = _find_cause(crew, alert)
    crew["reviewer"].call(
        "mutation($id: ID!, $reason: String!) { retract(id: $id, reason: $reason) { id } }",
        id=rumour,
        reason="The forum post was a year old. PayFlow's response times have not changed.",
    )
    _plan_repair(crew, cause)
    return {name: agent.key for name, agent in crew.items()}


def _form_crew(operator: Remote, crew_name: str) -> _Crew:
    founded = operator.call("mutation($name: String!) { createCrew(name: $name) { key } }", name=crew_name)
    admin = _Agent(operator.url, founded["key"])
    crew = {"admin": admin}
    create = "mutation($name: String!, $role: Role!) { createAgent(name: $name, role: $role) { key } }"
    for name, role in ROLES.items():
        crew[name] = _Agent(admin.url, admin.call(create, name=name, role=role)["key"])
    admin.call('mutation { updateAgent(agent: "scout", trust: 0.4) { id } }')
    teams = {"verified": ("investigator", "dba", "planner", "reviewer"), "helpdesk": ("support", "reviewer")}
    grant = """mutation($space: String!, $agent: String!) {
                   setAccess(space: $space, agent: $agent, permission: WRITE) { id } }"""
    for space, members in teams.items():
        admin.call("mutation($name: String!) { createSpace(name: $name) { id } }", name=space)
        for member in members:
            admin.call(grant, space=space, agent=member)
    return crew


def _earlier_this_year(crew: _Crew) -> None:
    """An estimate from before the policy, and a customer's conversation that has gone to the archive."""
    support, then = crew["support"], (datetime.now(UTC) - timedelta(days=120)).isoformat()
    crew["planner"].write(OLD_ESTIMATE, space="verified", sources=["wiki:runbooks/orders"], occurredAt=then)
    crew["admin"].call('mutation { setPolicy(space: "verified", policy: {minIndependentSources: 2}) { id } }')
    session = support.start("helpdesk", "ticket-1042", "maria")
    turns = [
        support.write(text, sessionId=session, speaker=speaker, occurredAt=then)
        for speaker, text in (
            ("Maria", "Order 4821 arrived with a cracked teapot."),
            ("support", "I am sorry. A replacement teapot ships to Lisbon today."),
            ("Maria", "Thank you. Please send updates by email, I never answer the phone."),
        )
    ]
    support.write("Maria prefers email to phone calls.", turns[-1], space="helpdesk", category="preference")
    support.call("mutation($ids: [ID!]!) { archive(ids: $ids) }", ids=[*turns, support.end(session)])


def _raise_alert(crew: _Crew) -> str:
    readings = b"minute,p95_ms\n0,198\n5,203\n10,2870\n15,4010\n20,3985\n"
    file = {"data": base64.b64encode(readings).decode(), "mediaType": "text/csv", "filename": "latency.csv"}
    chart = crew["monitor"].share("Checkout's p95 latency, every five minutes.", attachment=file)
    return crew["monitor"].share(ALERT, chart, kind="EPISODIC", sources=["metrics:checkout"], tags=["incident"])


def _spread_rumour(crew: _Crew, alert: str) -> str:
    planner, support = crew["planner"], crew["support"]
    rumour = crew["scout"].share(RUMOUR, alert, sources=["https://forum.example/payflow-down"], confidence=0.6)
    for agent in (planner, support):
        agent.recall("Is the payment provider down?")
    thought = planner.write("If PayFlow stays down, we lose the evening's European orders.", rumour)
    planner.share("Route European payments to the backup provider.", thought, kind="PROCEDURAL")
    session = support.start("helpdesk", "ticket-2317", "maria")
    support.write("Paying for my basket takes forever today.", sessionId=session, speaker="Maria")
    support.write("Our payment provider is down. Please try tomorrow.", rumour, sessionId=session, speaker="support")
    return rumour


def _find_cause(crew: _Crew, alert: str) -> str:
    """Two agents reach one claim from sources of their own, which is what `verified` asks for."""
    investigator, dba = crew["investigator"], crew["dba"]
    session = investigator.start("shared", "incident-73")
    clue = investigator.write("Traces put 95% of the time in one query on orders.", alert, sessionId=session)
    investigator.write("PayFlow answers in 80 ms, as it did last week.", sessionId=session)
    dba.propose(dba.write(CAUSE, sources=["postgres:slow-query-log"]))
    copy = investigator.propose(investigator.write(CAUSE, clue, sources=["git:shop/migrations/0073"]))
    investigator.end(session)
    return str(copy["id"])


def _plan_repair(crew: _Crew, cause: str) -> None:
    """The planner only repeats the estimate that it was given, so two proposals still count as one source."""
    dba, planner = crew["dba"], crew["planner"]
    plan = planner.share("Restore the index on orders.customer_id tonight.", cause, kind="PROCEDURAL")
    planner.call(
        "mutation($id: ID!, $content: String!, $reason: String) "
        "{ revise(id: $id, content: $content, reason: $reason) { id } }",
        id=plan,
        content="Restore the index on orders.customer_id now, with CREATE INDEX CONCURRENTLY.",
        reason="A concurrent build does not block orders, so it need not wait.",
    )
    dba.propose(dba.share(ESTIMATE, cause, sources=["postgres:staging-rehearsal"]))
    planner.recall("How long does rebuilding the orders index take?")
    planner.propose(planner.write(ESTIMATE))
