"""Writing and reading memories and sessions."""
