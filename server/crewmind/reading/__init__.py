"""Reading memories as facts, and comparing each fact with those near it."""
