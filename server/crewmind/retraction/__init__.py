"""Withdrawing a wrong belief with all that was built on it, and lifting that again."""
