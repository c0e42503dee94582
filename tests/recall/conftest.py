"""What the tests of recall share."""

import pytest

from tests.metrics import resident_searches
from tests.servers import eventually


@pytest.fixture
def make_resident(operator):
    def recall_until_resident(agent, **arguments):
        def is_resident():
            before = resident_searches(operator.on(agent.server))
            agent.recall("anything", "id", **arguments)
            return resident_searches(operator.on(agent.server)) > before

        eventually(is_resident)

    return recall_until_resident
