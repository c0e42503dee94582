"""Kills the API, Neo4j or both while agents write, and checks that nothing acknowledged was lost."""

from benchmarks.faults.trial import run

__all__ = ["run"]
