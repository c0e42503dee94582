"""`crewmind sync`, which keeps a folder's documents in step with memory, a section at a time."""
