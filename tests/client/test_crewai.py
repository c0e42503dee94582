"""The real CrewAI, in its own environment. One program covers it all, since importing it is slow."""

import json
import re
import subprocess
from pathlib import Path

from tests.api import contents
from tests.client.model import call, prompt


def test_a_crew_shares_what_is_shared_and_keeps_what_is_private(frameworks, shell, model, admin, ada, bob, tmp_path):
    def script(request):
        task = next(each["content"] for each in request["messages"] if each["role"] == "user")
        if "Current Task: RESEARCH" in task:
            return "The vendor allows 500 calls a minute."
        if request["messages"][-1]["role"] == "tool" or re.search("Current Task: (COPIED|SAVED|RESUMED)", task):
            return "Written."
        return [call("search_memory", queries=["private discount"])]

    model.script, report = script, tmp_path / "seen.json"
    program = [
        frameworks / "python",
        Path(__file__).with_name("crewai_program.py"),
        report,
        ada.key,
        bob.key,
        admin.key,
    ]
    done = subprocess.run(program, env=shell, cwd=tmp_path, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

    research, write, searched, copied, _, _, resumed = map(
        prompt, model.requests
    )  # Memory itself asked the model nothing.
    assert "40 percent" in research
    assert all("500 calls" in each and "40 percent" not in each for each in (write, searched, copied, resumed))
    assert "Found memories" in searched
    results = {
        each["content"].split()[1]: each["author"]["name"] for each in bob.memories() if "Result:" in each["content"]
    }
    assert results == {"RESEARCH": "ada", "WRITE": "bob", "COPIED": "bob", "SAVED": "bob", "RESUMED": "bob"}

    seen = json.loads(report.read_text())
    own, others = seen.pop("sources")
    assert (own, others[0].startswith("Order")) == (["Lee's PIN hint is a bird."], True)
    assert seen == {
        "exact": ["Order ORD-4821 was refunded."],
        "scoped": 15,
        "sliced": ["Apples are in season."],
        "scopes": [["/app", "/apple"], ["/app/orders"], 15, {"refund": 15}],
        "naive": True,
        "updated": ["/apple", {"by": "ada"}, ["Pears are in season."]],
        "revised": [["Plums are in season.", ["fruit"]]],
        "repeats": [["Tests run with make check.", 6], ["Tests need a database.", 1]],
        "current": [[["Noor has joined Brightwell.", False], ["Noor works at Halden Print.", True]]] * 2,
        "own town": [[False, False]],
        "checkpointed": ["first", "second"],
        "key saved": False,
        "forgotten": [0, 15, 1],
    }
    pending = admin.call("promotions", "nodes { content }", statuses=["PENDING"])["nodes"]
    assert contents(pending) == ["The office closes in August."]
