"""Crewmind as the memory of CrewAI's agents, each under its own key."""

from crewmind_client.crewai.checkpoints import checkpoint_a_copy_of_the_events
from crewmind_client.crewai.memory import CrewmindAgent, CrewmindMemory
from crewmind_client.crewai.rechecks import offer_the_answering_tool
from crewmind_client.crewai.tasks import follow_tasks

checkpoint_a_copy_of_the_events()
follow_tasks()
offer_the_answering_tool()

__all__ = ["CrewmindAgent", "CrewmindMemory"]
