"""New versions of a memory."""
