"""Short ways to state relations, and to read what is known of an entity."""

FACT = "id text head { name } relation tail { name } validFrom validUntil memory { id }"


def stating(head, relation, tail, ended=False):
    fact = {"head": head, "relation": relation, "tail": tail, "ended": ended}
    return {"content": f"{head} {'no longer ' * ended}{relation.lower().replace('_', ' ')} {tail}", "facts": [fact]}


def known(agent, name, **arguments):
    return agent.call(
        "entity", f"name type aliases facts {{ {FACT} }} formerFacts {{ {FACT} }}", name=name, **arguments
    )


def triples(facts):
    return [(each["head"]["name"], each["relation"], each["tail"]["name"]) for each in facts if each["relation"]]


def holding(agent, name, **arguments):
    entity = known(agent, name, **arguments)
    return entity and triples(entity["facts"])


def drawn(graph, *ids):
    """Each edge between entities that rests on these memories, and whether it has ended."""
    rows = graph.run(
        """MATCH (head:Entity)-[edge]->(tail:Entity) WHERE edge.memory IN $ids
           RETURN [head.name, type(edge), tail.name, edge.validUntil IS NOT NULL] AS edge ORDER BY edge""",
        ids=ids,
    )
    return sorted(tuple(row["edge"]) for row in rows)
