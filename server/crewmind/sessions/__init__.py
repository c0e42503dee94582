"""Conversations and tasks: their turns, how they end, and their summaries."""
