"""Crewmind beside Hindsight and mem0."""
