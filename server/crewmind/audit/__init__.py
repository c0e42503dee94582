"""Where a belief came from and who acted on it: the crew's chain of events, and a memory's story."""
