"""A small story, loaded through the API into a crew of its own.

A shop's checkout turns slow. One agent blames the payment provider, and three build on that without saying so. It is
retracted, and they are asked about their notes. Two others find the real cause independently; an estimate is echoed,
held for review, and contradicts an older one. Behind it all are the shop's systems, and who looks after them.
"""

import json
import shlex
from datetime import UTC, datetime, timedelta

from crewmind.cli.reaching import TIMEOUT_SECONDS
from crewmind.core.home import Home, read_secret
from crewmind_client import Client, Memory, Unauthenticated
from crewmind_client.inputs import NewAttachment, NewFact
from crewmind_graph.local.files import write_private

QUERY = """{ recall(query: "Why is checkout slow?", limit: 3) { hits { score memory { content author { name } \
lineage { depth author { name } } } } } }"""

MEMBERS = ("monitor", "scout", "investigator", "dba", "planner", "support")
TEAMS = {"verified": ("investigator", "dba", "planner", "reviewer"), "helpdesk": ("support", "reviewer")}
ALERT = "Checkout latency rose from 200 ms to 4 s after release 7.3."
RUMOUR = "The payment provider PayFlow has an outage in Europe."
REPEAT = "In Europe, the payment provider PayFlow is having an outage."
DETOUR = "Route European payments to the backup provider."
SALE = "The evening sale starts at six."
WATCH = "Watch the backup gateway's error rate tonight."
EXCUSE = "It is not on our side, I am afraid. Please try again tomorrow."
CAUSE = "Checkout is slow because release 7.3 dropped the index on orders.customer_id."
OLD_ESTIMATE = "Rebuilding the orders index takes 10 minutes."
ESTIMATE = "Rebuilding the orders index takes 40 minutes."
SYSTEMS = {
    "Noor Aziz owns orders-db.": ("Noor Aziz", "OWNS", "orders-db"),
    "checkout keeps its baskets in orders-db.": ("checkout", "DEPENDS_ON", "orders-db"),
    "storefront calls checkout.": ("storefront", "DEPENDS_ON", "checkout"),
    "The dashboards say pg-main for orders-db.": ("pg-main", "SAME_AS", "orders-db"),
    "sales-report reads from pg-main.": ("sales-report", "DEPENDS_ON", "pg-main"),
    "orders-db is hosted in Frankfurt.": ("orders-db", "LOCATED_IN", "Frankfurt"),
    "Emre Kaya has joined the Platform team.": ("Emre Kaya", "MEMBER_OF", "Platform"),
    "Emre Kaya takes over pg-main from today.": ("Emre Kaya", "OWNS", "pg-main"),
}

Crew = dict[str, Client]


def demo_instructions(home: Home, url: str) -> str:
    keys = json.loads(home.demo_keys.read_text()) if home.demo_keys.exists() else {}
    with Client(url, read_secret(home.admin_key), timeout=TIMEOUT_SECONDS) as operator:
        try:
            operator.as_agent(keys.get("admin", "")).viewer()
        except Unauthenticated:
            keys = load_demo(operator)
            write_private(home.demo_keys, json.dumps(keys, indent=2))
    header, body = f"Authorization: Bearer {keys['planner']}", json.dumps({"query": QUERY})
    return (
        f"The demo crew's keys are in {home.demo_keys}. Sign in at {url} with its admin's, or ask as its planner:\n\n"
        f"curl -s {url}/graphql -H {shlex.quote(header)} -H 'Content-Type: application/json' -d {shlex.quote(body)}\n"
    )


def load_demo(operator: Client, name: str = "demo") -> dict[str, str]:
    """Returns each agent's key. The background worker flags the conflict later."""
    keys = _form_crew(operator, name)
    crew = {agent: operator.as_agent(key) for agent, key in keys.items()}
    _describe_systems(crew["dba"])
    _earlier_this_year(crew)
    alert = _raise_alert(crew["monitor"])
    rumour = _spread_rumour(crew, alert)
    cause = _find_cause(crew, alert)
    crew["reviewer"].retract(rumour, "The forum post was a year old. PayFlow's response times have not changed.")
    _recheck(crew["planner"])
    _plan_repair(crew, cause)
    return keys


def _form_crew(operator: Client, crew_name: str) -> dict[str, str]:
    keys = {"admin": operator.create_crew(crew_name).key}
    admin = operator.as_agent(keys["admin"])
    for name in MEMBERS:
        keys[name] = admin.create_agent(name).key
    keys["reviewer"] = admin.create_agent("reviewer", "CURATOR").key
    keys["auditor"] = admin.create_agent("auditor", "AUDITOR").key
    admin.update_agent("scout", trust=0.4)
    for space, members in TEAMS.items():
        admin.create_space(space)
        for member in members:
            admin.set_access(space, member, "WRITE")
    return keys


def _describe_systems(dba: Client) -> None:
    """A month apart. The handover uses the database's other name."""
    for months, (text, (head, relation, tail)) in enumerate(SYSTEMS.items(), start=-len(SYSTEMS)):
        fact, then = NewFact(head=head, relation=relation, tail=tail), datetime.now(UTC) + timedelta(days=30 * months)
        dba.remember(text, space="shared", facts=[fact], occurred_at=then)


def _earlier_this_year(crew: Crew) -> None:
    """An estimate from before the policy, and a customer's conversation that has gone to the archive."""
    support, then = crew["support"], datetime.now(UTC) - timedelta(days=120)
    crew["planner"].remember(OLD_ESTIMATE, space="verified", sources=["wiki:runbooks/orders"], occurred_at=then)
    crew["admin"].set_policy("verified", min_independent_sources=2)
    session = support.start_session(space="helpdesk", external_id="ticket-1042", subject="maria")
    turns = [
        support.remember(text, session_id=session.id, speaker=speaker, occurred_at=then)
        for speaker, text in (
            ("Maria", "Order 4821 arrived with a cracked teapot."),
            ("support", "I am sorry. A replacement teapot ships to Lisbon today."),
            ("Maria", "Thank you. Please send updates by email, I never answer the phone."),
        )
    ]
    preference = "Maria prefers email to phone calls."
    support.remember(preference, derived_from=turns[-1], space="helpdesk", category="preference")
    summary = support.end_session(session, "SUCCESS").episode
    support.archive([*turns, summary] if summary else turns)


def _raise_alert(monitor: Client) -> Memory:
    readings = b"minute,p95_ms\n0,198\n5,203\n10,2870\n15,4010\n20,3985\n"
    file = NewAttachment(data=readings, media_type="text/csv", filename="latency.csv")
    chart = monitor.remember("Checkout's p95 latency, every five minutes.", space="shared", attachment=file)
    return monitor.remember(
        ALERT, derived_from=chart, space="shared", kind="EPISODIC", sources=["metrics:checkout"], tags=["incident"]
    )


def _spread_rumour(crew: Crew, alert: Memory) -> Memory:
    """Its readers declare nothing. One also writes a note that has nothing to do with it, and one repeats it."""
    planner, support, forum = crew["planner"], crew["support"], "https://forum.example/payflow-down"
    rumour = crew["scout"].remember(RUMOUR, derived_from=alert, space="shared", sources=[forum], confidence=0.6)
    planner.recall("Is the payment provider down?", limit=3, effort="LOW")
    planner.remember(DETOUR, space="shared", kind="PROCEDURAL")
    planner.remember(SALE, space="shared")
    crew["monitor"].recall(DETOUR, limit=1, effort="LOW")
    crew["monitor"].remember(WATCH)
    session = support.start_session(space="helpdesk", external_id="ticket-2317", subject="maria").id
    support.remember("Paying for my basket takes forever today.", session_id=session, speaker="Maria")
    support.recall("Does the payment provider have an outage?", limit=1, effort="LOW")
    support.remember(EXCUSE, session_id=session, speaker="support")
    support.remember(REPEAT, space="helpdesk")
    return rumour


def _recheck(planner: Client) -> None:
    """It answers as its model would. The others have yet to, which leaves a curator something to do."""
    for recheck in planner.rechecks():
        planner.answer_recheck(recheck, still_holds=recheck.memory.content != DETOUR)


def _find_cause(crew: Crew, alert: Memory) -> Memory | None:
    """Two agents reach one claim from sources of their own, which is what `verified` asks for."""
    investigator, dba = crew["investigator"], crew["dba"]
    session = investigator.start_session(space="shared", external_id="incident-73").id
    traces = "Traces put 95% of the time in one query on orders."
    clue = investigator.remember(traces, derived_from=alert, session_id=session)
    investigator.remember("PayFlow answers in 80 ms, as it did last week.", session_id=session)
    _propose(dba, dba.remember(CAUSE, sources=["postgres:slow-query-log"]))
    finding = investigator.remember(CAUSE, derived_from=clue, sources=["git:shop/migrations/0073"])
    cause = _propose(investigator, finding)
    investigator.end_session(session, "SUCCESS")
    return cause


def _plan_repair(crew: Crew, cause: Memory | None) -> None:
    """The planner only repeats the estimate that it was given, so two proposals still count as one source."""
    dba, planner = crew["dba"], crew["planner"]
    repair = "Restore the index on orders.customer_id"
    plan = planner.remember(f"{repair} tonight.", derived_from=cause, space="shared", kind="PROCEDURAL")
    reason = "A concurrent build does not block orders, so it need not wait."
    planner.revise(plan, f"{repair} now, with CREATE INDEX CONCURRENTLY.", reason=reason)
    _propose(dba, dba.remember(ESTIMATE, derived_from=cause, space="shared", sources=["postgres:staging-rehearsal"]))
    planner.recall("How long does rebuilding the orders index take?", limit=3, effort="LOW")
    _propose(planner, planner.remember(ESTIMATE))


def _propose(agent: Client, memory: Memory) -> Memory | None:
    """The copy in `verified`, if it was accepted."""
    return agent.promote(memory, "verified", publish=["SOURCES"]).memory
