"""Writing and reading memories."""
