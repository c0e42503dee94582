"""A home of a test's own, with no Neo4j of its own: it has the tests' one to itself before the shared server starts."""

from contextlib import contextmanager

from crewmind.core.settings import Settings
from tests.databases import empty
from tests.servers import Clock, crewmind, threaded_server


class Home:
    def __init__(self, folder, address):
        self.folder, self.address, self.clock = folder, address, Clock()
        self.folder.mkdir()

    @property
    def settings(self):
        """With which a command or a separate process uses it."""
        database = {"neo4j_uri": self.address.uri, "neo4j_password": self.address.password}
        return database | {"home": self.folder, "background_work": False}

    @contextmanager
    def serving(self, **settings):
        """Gives the operator."""
        defaults = Settings.model_construct(home=self.folder, background_work=False).model_dump()
        with threaded_server(Settings(_env_file=None, **defaults | settings), self.address, self.clock) as server:
            yield server.agent((self.folder / "admin.key").read_text().strip())

    def command(self, *arguments):
        return crewmind(*arguments, **self.settings)

    def lose_database(self):
        empty(self.address)

    def restore(self, backup, *options):
        """Into an empty database. Returns what the command said."""
        self.lose_database()
        done = self.command("restore", backup, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout
