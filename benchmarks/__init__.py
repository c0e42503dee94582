"""Measurements through HTTP, on a server with default settings. docs/contributing/benchmarks.md has the commands and figures."""
