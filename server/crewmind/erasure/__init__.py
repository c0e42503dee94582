"""Removing memories for good."""
