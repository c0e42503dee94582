"""Failures of the database, translated once from the driver's.

GraphError
├── DatabaseUnavailable   it cannot be reached, or ran out of time or room; a retry may work
└── SetupError            it cannot be started, or is not one that this release can use
"""


class GraphError(Exception):
    pass


class DatabaseUnavailable(GraphError):
    pass


class SetupError(GraphError):
    pass
