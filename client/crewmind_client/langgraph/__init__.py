"""Crewmind as a LangGraph store."""

from crewmind_client.langgraph.rechecks import ask_chat_models
from crewmind_client.langgraph.store import CrewmindStore
from crewmind_client.langgraph.threads import follow_threads

follow_threads()
ask_chat_models()

__all__ = ["CrewmindStore"]
