"""Reading other programs' files as memories: CSV, chat transcripts and the output of mem0's `get_all`."""
