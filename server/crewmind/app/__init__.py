"""One server process: how it is put together, and what it serves."""
