"""Measurements through HTTP, on default settings. docs/contributing/benchmarks.md has the commands and figures."""
