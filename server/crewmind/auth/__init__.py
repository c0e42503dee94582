"""Who is asking: keys, the caller, what it may name, and its share of the server."""
