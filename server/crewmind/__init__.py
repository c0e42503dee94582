"""A shared memory server for crews of AI agents."""
