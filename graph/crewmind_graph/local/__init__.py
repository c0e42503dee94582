"""A real Neo4j Community server, downloaded on first use and run as a child process."""
