"""Run by test_retraction.py in CrewAI's environment. It runs a crew for each line of its input."""

import json
import sys

from crewai import LLM, Agent, Crew, Task

from crewmind_client import Client
from crewmind_client.crewai import CrewmindMemory

llm = LLM(model="openai/gpt-4o-mini")
for line in sys.stdin:
    tasks = []
    for key, description, options in json.loads(line):
        memory = CrewmindMemory(Client(key=key), **options)
        agent = Agent(role=f"Worker {len(tasks)}", goal="Work", backstory="Careful.", llm=llm, memory=memory)
        tasks.append(Task(description=description, expected_output="A sentence.", agent=agent))
    Crew(agents=[task.agent for task in tasks], tasks=tasks).kickoff()
    for task in tasks:
        task.agent.memory.drain_writes()
    print("\nFINISHED", flush=True)
