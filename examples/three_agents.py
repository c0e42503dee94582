"""Three agents corroborate a fact, promote it, and retract a wrong one. It needs no LLM.

    CREWMIND_KEY=$(crewmind crew create research) python examples/three_agents.py

The key is a new crew's admin, since this adds agents and changes the shared space's policy.
"""

from crewmind_client import Client

with Client() as admin:
    admin.set_policy("shared", min_independent_sources=2)
    scout, checker, planner = (admin.as_agent(admin.create_agent(name).key) for name in ("scout", "checker", "planner"))

    # One source is not enough for the shared space. A second agent with a source of its own is.
    limit = "The Orion API allows 500 requests a minute."
    first = scout.promote(scout.remember(limit, sources=["https://orion.example/docs/limits"]))
    print(f"scout proposes the limit: {first.status}. {' '.join(first.reasons)}")
    second = checker.promote(checker.remember(limit, sources=["load-test:orion"]))
    print(f"checker proposes it too: {second.status}, with {second.independent_sources} independent sources.")

    # Two sources can still be wrong.
    price = "Exports from Vega Storage are free of charge."
    scout.promote(scout.remember(price, sources=["https://blog.example/vega-review"]))
    wrong = checker.promote(checker.remember(price, sources=["https://forum.example/vega-costs"])).memory
    assert wrong is not None

    # The planner builds on each in a task of its own, and never says what it used.
    with planner.run("crawler"):
        planner.recall("How many requests does the Orion API allow?", limit=1)
        planner.remember("Throttle the crawler to 8 calls a second.", kind="PROCEDURAL")
    with planner.run("archive"):
        planner.recall("What do exports from Vega Storage cost?", limit=1)
        planner.remember("Export the whole archive every night.", kind="PROCEDURAL")

    retraction = admin.retract(wrong, "The invoice shows a charge for each gigabyte.")
    print(f"The price is retracted. Already given it: {', '.join(sorted(a.name for a in retraction.exposed_agents))}.")
    for recheck in planner.rechecks():
        print(f"planner is asked to recheck: {recheck.memory.content}")
        planner.answer_recheck(recheck, still_holds=False)
    for plan in planner.memories({"kinds": ["PROCEDURAL"], "statuses": ["ACTIVE", "QUARANTINED"]}):
        print(f"{plan.status}: {plan.content}")
