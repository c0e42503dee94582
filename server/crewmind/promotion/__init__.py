"""Proposing a memory for a space, and deciding that."""
