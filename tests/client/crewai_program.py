"""Run by test_crewai.py in CrewAI's environment. It writes what it saw to a JSON file."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from crewai import LLM, Agent, CheckpointConfig, Crew, Task
from crewai.events.base_events import BaseEvent
from crewai.events.event_bus import crewai_event_bus
from crewai.state.runtime import RuntimeState

from crewmind_client import Client
from crewmind_client.crewai import CrewmindAgent, CrewmindMemory

ada, bob = (CrewmindMemory(Client(key=key)) for key in sys.argv[2:4])
llm, seen = LLM(model="openai/gpt-4o-mini"), {}


def run(kind, memory, description, each=None):
    agent = kind(role="Worker", goal="Work", backstory="Careful.", llm=llm, memory=memory)
    crew = Crew(agents=[agent], tasks=[Task(description=description, expected_output="A sentence.", agent=agent)])
    return crew.kickoff_for_each(each) if each else crew.kickoff()


def texts(matches):
    return [each.record.content for each in matches]


ada.remember("The vendor's private discount is 40 percent.", private=True)
run(Agent, ada, "RESEARCH the vendor's rate limit.")
run(Agent, bob, "WRITE about the vendor's rate limit and discount.")
run(CrewmindAgent, bob, "COPIED {topic}", [{"topic": "rate limit"}])
with suppress(RuntimeError):  # A plain Agent's copy must refuse to work, not turn to CrewAI's default embedder.
    seen["plain copy"] = (
        Agent(role="W", goal="W", backstory="W", llm=llm, memory=bob).copy().memory.recall("limit", depth="shallow")
    )

orders = [f"Order ORD-48{n} was refunded." for n in range(15, 30)]
ada.remember_many(orders, scope="/app/orders", categories=["refund"])
ada.remember("Apples are in season.", scope="/apple", categories=["refund"], metadata={"by": "ada"})
ada.remember("Lee's PIN hint is a bird.", scope="/app", private=True, source="lee")
seen["exact"] = texts(bob.recall("ORD-4821", limit=1))
seen["scoped"] = len(bob.scope("/app").recall("apples", categories=["refund"], limit=50))
seen["sliced"] = texts(bob.slice(["/apple"]).recall("orders"))
seen["sources"] = [texts(ada.recall("PIN hint", "/app", limit=1, source=each)) for each in ("lee", "dana")]
seen["scopes"] = [
    bob.list_scopes(),
    bob.list_scopes("/app"),
    bob.info("/app").record_count,
    bob.list_categories("/app"),
]
[apples] = ada.list_records("/apple")
seen["naive"] = apples.created_at.tzinfo is None
updated = ada.update(apples.id, content="Pears are in season.")
seen["updated"] = [updated.scope, updated.metadata, texts(bob.recall("season", "/apple"))]
revised = Client(key=sys.argv[2]).revise(updated.id, "Plums are in season.", tags=["fruit"])
seen["revised"] = [[each.content, each.categories] for each in bob.list_records() if each.id == revised.id]
seen["forgotten"] = [bob.forget("/app"), ada.forget("/app", categories=["refund"]), ada.info("/app").record_count]

for day in range(6):
    ada.remember("Tests run with make check.", scope="/dev", metadata={"day": day})
ada.remember("Tests need a database.", scope="/dev")
seen["repeats"] = [[each.record.content, each.count] for each in bob.recall("How do tests run?", "/dev", limit=2)]
for fact in ("Noor works at Halden Print.", "Noor has joined Brightwell."):
    ada.remember(fact, scope="/people")
seen["current"] = [
    [[each.record.content, "outdated" in each.format()] for each in memory.recall("Where does Noor work?")]
    for memory in (bob.scope("/people"), bob.slice(["/people"]))
]
for source, town in (("lee", "Rome"), ("dana", "Oslo")):
    ada.remember(f"The user lives in {town}.", scope="/towns", private=True, source=source)
seen["own town"] = [
    [each.outdated, each.disputed] for each in ada.recall("Where do they live?", "/towns", source="lee")
]

worker = Agent(role="Worker", goal="Work", backstory="Careful.", llm=llm, memory=bob)
steps = [Task(description=f"SAVED {step}", expected_output="A word.", agent=worker) for step in ("one", "two")]
Crew(agents=[worker], tasks=steps, checkpoint=CheckpointConfig(location="checkpoints")).kickoff()
crewai_event_bus.flush()
checkpoints = sorted(Path("checkpoints").rglob("*.json"), key=lambda each: each.stat().st_mtime)
seen["key saved"] = any(sys.argv[3] in each.read_text() for each in checkpoints)
resumed = Crew.from_checkpoint(CheckpointConfig(restore_from=str(checkpoints[0])))
with suppress(RuntimeError):
    seen["plain restore"] = resumed.agents[0].memory.recall("limit", depth="shallow")
resumed.agents[0].memory = bob
resumed.tasks[1].output, resumed.tasks[1].description = None, "RESUMED on the vendor's rate limit."
resumed.kickoff()


class Interrupting(BaseEvent):
    def model_dump(self, **options):
        """As if another thread's event came while a checkpoint was being written."""
        state.event_record.add(BaseEvent(type="late"))
        return super().model_dump(**options)


state = RuntimeState(root=[])
for event in (Interrupting(type="first"), BaseEvent(type="second")):
    state.event_record.add(event)
seen["checkpointed"] = [
    each["event"]["type"] for each in state.model_dump(mode="json")["event_record"]["nodes"].values()
]

Client(key=sys.argv[4]).set_policy("shared", min_independent_sources=2)
ada.remember("The office closes in August.")
Path(sys.argv[1]).write_text(json.dumps(seen))
