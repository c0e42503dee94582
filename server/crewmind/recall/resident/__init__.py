"""Busy scopes, indexed in the process: a cache in front of Neo4j. See docs/contributing/architecture.md."""
