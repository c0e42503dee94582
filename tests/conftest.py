"""One real Neo4j and one server for the whole run. Each test gets a crew of its own."""

import gc
from dataclasses import dataclass

import neo4j
import pytest

from benchmarks.datasets import DATA
from crewmind.app.processes import COLLECT_AFTER_OBJECTS
from crewmind.core.settings import Settings
from tests.api import Agent
from tests.databases import empty, empty_database, run, tune_java
from tests.homes import Home
from tests.leaks import excuse_the_driver
from tests.servers import CROSS_ENCODERS, Clock, threaded_server

pytest.register_assert_rewrite("tests.compatibility.reading", "tests.invariants.machine")


def pytest_configure():
    tune_java()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)


def pytest_unconfigure():
    CROSS_ENCODERS.close()


def pytest_runtest_setup():
    excuse_the_driver()


def pytest_ignore_collect(collection_path, config):
    """Importing the other files, with the frameworks that they test, would take longer than the unit tests do."""
    if config.option.markexpr == "unit" and collection_path.match("test_*.py"):
        return "mark.unit" not in collection_path.read_text()
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("unit") and "local_neo4j" in item.fixturenames:
            raise pytest.UsageError(f"{item.nodeid} is marked as a unit test, and needs a server.")
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    items.sort(key=_turn)


def _group(item):
    """In a parallel run a group stays in one process, where its tests share fixtures and query plans."""
    if "blank_home" in item.fixturenames:
        return "blank_home"
    return item.name if item.get_closest_marker("own_neo4j") else item.path.parent.name


def _turn(item):
    """The longest go first, or one process would be left to finish them alone. A change of index drops all plans."""
    needs = item.fixturenames
    return not item.get_closest_marker("own_neo4j"), "blank_home" not in needs, "home_to_reindex" not in needs


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def local_neo4j(home):
    with empty_database(home / "neo4j") as database:
        yield database


@pytest.fixture
def blank_home(local_neo4j, tmp_path):
    """A new home with the whole database to itself. Such tests go before any that use the shared server."""
    assert not run(local_neo4j.address, "MATCH (n) RETURN 1 LIMIT 1"), "The shared server has already been started."
    yield Home(tmp_path / "home", local_neo4j.address)
    empty(local_neo4j.address)


@pytest.fixture(scope="session")
def clock():
    return Clock()


@pytest.fixture(scope="session")
def start_server(home, local_neo4j, clock):
    """Starts another server on the same database. Workers run only when a test asks."""

    def start(run=threaded_server, **settings):
        defaults = Settings.model_construct(home=home, background_work=False).model_dump()
        return run(Settings(_env_file=None, **defaults | settings), local_neo4j.address, clock)

    return start


@pytest.fixture(scope="session")
def server(start_server):
    with start_server() as server:
        yield server


@pytest.fixture(scope="module")
def without_residents(start_server):
    with start_server(resident_megabytes=0) as server:
        yield server


@pytest.fixture(scope="session")
def operator(server, home):
    return server.agent((home / "admin.key").read_text().strip())


@pytest.fixture(scope="session")
def same_database(server, home, local_neo4j):
    """The settings with which a separate process joins the tests' database."""
    return {
        "neo4j_uri": local_neo4j.address.uri,
        "neo4j_password": local_neo4j.address.password,
        "audit_key": (home / "audit.key").read_text().strip(),
        "object_store": home / "objects",
        "background_work": False,
    }


@pytest.fixture
def new_crew(operator):
    """Makes a crew and returns its admin."""
    return lambda name="crew": operator.server.agent(operator.call("createCrew", "key", name=name)["key"])


@pytest.fixture
def admin(new_crew) -> Agent:
    return new_crew()


def _member(name, role="MEMBER"):
    return pytest.fixture(lambda admin: admin.add_agent(name, role), name=name)


ada, bob, cyd = _member("ada"), _member("bob"), _member("cyd")
curator, auditor, reader = _member("curator", "CURATOR"), _member("auditor", "AUDITOR"), _member("reader", "READER")


@dataclass(frozen=True)
class Graph:
    """The database as an operator sees it in Neo4j Browser, or as someone who tampers with it."""

    driver: neo4j.Driver

    def run(self, cypher, **parameters):
        return [record.data() for record in self.driver.execute_query(f"CYPHER 25 {cypher}", parameters).records]

    def holds(self, text):
        """Whether any property of any node or edge contains the text."""
        holds = "any(key IN keys(x) WHERE key <> 'embedding' AND any(item IN [] + x[key] WHERE {}))".format(
            "toLower(toStringOrNull(item)) CONTAINS toLower($text)"
        )
        queries = (f"MATCH {pattern} WHERE {holds} RETURN 1 LIMIT 1" for pattern in ("(x)", "()-[x]->()"))
        return any(self.run(query, text=text) for query in queries)


@pytest.fixture(scope="session")
def graph(local_neo4j, server):
    address = local_neo4j.address
    with neo4j.GraphDatabase.driver(
        address.uri, auth=(address.user, address.password), notifications_min_severity="OFF"
    ) as driver:
        yield Graph(driver)


@pytest.fixture
def public_data():
    if not DATA.exists():
        pytest.skip("The public data sets are not in shared/data beside the checkout.")
    return DATA
