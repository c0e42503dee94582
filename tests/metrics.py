"""Reads a server's metrics."""

from prometheus_client.parser import text_string_to_metric_families

from tests.servers import eventually


def values(operator, name, **labels):
    text = operator.server.http.get(f"{operator.server.url}/metrics", headers=operator.headers).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return [each.value for each in samples if each.name == f"crewmind_{name}" and labels.items() <= each.labels.items()]


def metric(operator, name, **labels):
    return sum(values(operator, name, **labels))


def resident_searches(operator):
    return metric(operator, "searches_total", index="resident")


def recall_until_cached(operator, agent, query, **arguments):
    """Until the agent's server holds its crew's lease, and answers this recall without reading its hits."""

    def is_cached():
        before = metric(operator.on(agent.server), "stage_seconds_count", stage="read hits")
        assert agent.recall(query, "id", **arguments)
        return metric(operator.on(agent.server), "stage_seconds_count", stage="read hits") == before

    eventually(is_cached)
