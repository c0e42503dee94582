"""Flagging memories that appear to contradict each other."""
