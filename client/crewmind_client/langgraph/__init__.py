"""Crewmind as a LangGraph store."""

from crewmind_client.langgraph.store import CrewmindStore

__all__ = ["CrewmindStore"]
