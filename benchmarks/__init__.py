"""Measurements through HTTP, on a server with default settings. docs/benchmarks.md has the commands and figures."""
