"""Crewmind as the memory of CrewAI's agents, each under its own key."""

from crewmind_client.crewai.memory import CrewmindAgent, CrewmindMemory

__all__ = ["CrewmindAgent", "CrewmindMemory"]
