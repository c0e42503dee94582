"""Fits and measures ranking and confidence offline, with NumPy in Neo4j's place. Run `python -m benchmarks.tuning`."""
