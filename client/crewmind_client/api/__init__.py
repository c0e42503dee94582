"""The API's operations, a module for each domain. `AsyncClient` joins them."""

from crewmind_client.connection import Connection


class Api:
    _connection: Connection
