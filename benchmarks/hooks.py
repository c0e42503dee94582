"""The time that a hook adds to a coding agent: a whole process, as the host starts it."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.client import Agent
from benchmarks.running import PROGRAM, arguments, operator_of, percentiles, table

SUBJECT = "repo:git.example/acme/shop"
THINGS = ("invoice job", "login form", "search index", "cache layer", "billing API", "deploy script", "image resizer")
FAULTS = ("times out", "runs twice", "leaks memory", "drops the last row", "fails on empty input", "logs too much")
TURNS = 4
WARM_UP = 3


def prompt(chance: random.Random) -> str:
    return f"The {chance.choice(THINGS)} {chance.choice(FAULTS)} since build {chance.randrange(9000)}. Find out why."


def reply(chance: random.Random, sentences: int) -> str:
    return " ".join(
        f"The {chance.choice(THINGS)} {chance.choice(FAULTS)} because of line {chance.randrange(900)} in "
        f"module_{chance.randrange(200)}.py, so I changed it and added a test."
        for _ in range(sentences)
    )


def events(chance: random.Random) -> list[dict[str, str]]:
    """One session."""
    listed = [{"hook_event_name": "SessionStart", "source": "startup"}]
    for _ in range(TURNS):
        listed.append({"hook_event_name": "UserPromptSubmit", "prompt": prompt(chance)})
        listed.append({"hook_event_name": "Stop", "last_assistant_message": reply(chance, 8)})
    return [*listed, {"hook_event_name": "PreCompact"}, {"hook_event_name": "SessionEnd"}]


def run(command: list[str], environment: dict[str, str], given: str = "") -> tuple[float, str, str]:
    began = time.perf_counter()
    done = subprocess.run(command, env=environment, input=given, capture_output=True, text=True, check=True)
    return 1000 * (time.perf_counter() - began), done.stdout, done.stderr


def measure(agent: Agent, home: Path, memories: int, sessions: int) -> list[tuple[str, int, float, float]]:
    chance, times = random.Random(0), defaultdict[str, list[float]](list)
    agent.remember([{"content": reply(chance, 2), "space": "shared", "subject": SUBJECT} for _ in range(memories)])
    subprocess.run(["git", "init", "--quiet", home / "shop"], check=True)
    subprocess.run(["git", "-C", home / "shop", "remote", "add", "origin", "git@git.example:acme/shop"], check=True)
    up = os.environ | {"HOME": str(home), "CREWMIND_URL": agent.http.url, "CREWMIND_KEY": agent.key}
    up.pop("PYTHONDONTWRITEBYTECODE", None)

    def hook(event: dict[str, str], session: str, environment: dict[str, str]) -> tuple[float, str, str]:
        given = json.dumps(event | {"session_id": session, "cwd": str(home / "shop")})
        return run([str(PROGRAM), "hook", "claude-code"], environment, given)

    for session in range(-WARM_UP, sessions):
        for event in events(chance):
            name = event["hook_event_name"]
            took, output, complaint = hook(event, f"session {session}", up)
            if session >= 0:
                if complaint or ("<memories>" in output) != (name in ("SessionStart", "UserPromptSubmit")):
                    raise SystemExit(f"{name} did not do its work. {complaint}")
                times[name].append(took)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        down = up | {"CREWMIND_URL": f"http://127.0.0.1:{refusing.getsockname()[1]}"}
        for session in range(sessions):
            event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt(chance)}
            times["UserPromptSubmit, server down"].append(hook(event, f"down {session}", down)[0])
            times["Python alone"].append(run([sys.executable, "-c", "pass"], up)[0])
    return [(name, len(each), *percentiles(each)) for name, each in times.items()]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--memories", type=int, default=2000)
    parser.add_argument("--sessions", type=int, default=20)
    options = parser.parse_args()
    with operator_of(options.url) as operator, tempfile.TemporaryDirectory() as home:
        agent = operator.new_crew("hooks").new_agent("claude-code")
        rows = measure(agent, Path(home), options.memories, options.sessions)
    print(table(("Hook", "Runs", "p50, ms", "p95, ms"), rows))


if __name__ == "__main__":
    main()
