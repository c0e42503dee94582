"""Crewmind as a LangGraph store."""

from crewmind_client.langgraph.store import CrewmindStore
from crewmind_client.langgraph.threads import follow_threads

follow_threads()

__all__ = ["CrewmindStore"]
