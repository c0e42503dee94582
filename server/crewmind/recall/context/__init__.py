"""Packing what an agent needs for its next prompt into a budget of tokens."""
