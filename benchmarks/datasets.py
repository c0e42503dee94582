"""Loads the public data sets under the protocol behind every recall figure. The data stays outside the project.

- LoCoMo (Maharana et al., 2024), CC BY-NC 4.0: long conversations, with its authors' questions and evidence.
- 2WikiMultiHopQA (Ho et al., 2020), Apache-2.0, text CC BY-SA: Wikipedia passages, with its authors' evidence.
- BEAM (Tavakoli et al., 2025), CC BY-SA 4.0: long chats with an assistant, with its authors' questions and evidence.
- Who&When (Zhang et al., 2025), MIT: logs of multi-agent runs, with its authors' label of the step that went wrong.
"""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

DATA = Path(__file__).parents[2] / "shared" / "data"

STANDING = ("instruction_following", "preference_following")
NOT_FACTS = (*STANDING, "abstention")
"""Categories of BEAM's questions."""

_EVIDENCE = re.compile(r"D:?(\d+):(\d+)")
_SESSION = re.compile(r"session_\d+")


@dataclass(frozen=True, slots=True)
class Turn:
    """One memory to store."""

    id: str
    content: str
    speaker: str | None = None
    session: str | None = None
    occurred_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    evidence: frozenset[str]
    category: int | str | None = None
    outdated: frozenset[str] = frozenset()
    answer: str | None = None

    def recall(self, hits: Collection[str]) -> float:
        """The share of the evidence that is among the hits."""
        return len(self.evidence.intersection(hits)) / len(self.evidence)


@dataclass(frozen=True, slots=True)
class Observation:
    """A fact drawn from turns. Recall figures are measured without these."""

    content: str
    sources: frozenset[str]


@dataclass(frozen=True, slots=True)
class Corpus:
    """Memories that share one scope, and the queries to ask of them."""

    name: str
    turns: tuple[Turn, ...]
    queries: tuple[Query, ...]
    observations: tuple[Observation, ...] = ()


@dataclass(frozen=True, slots=True)
class CrewRun:
    name: str
    task: str
    turns: tuple[Turn, ...]
    """Every message, so that `mistake_step` indexes it. Some are empty."""
    mistake_agent: str
    mistake_step: int


def locomo(data: Path = DATA) -> list[Corpus]:
    """One corpus for each conversation. Scored by recall@10."""
    return [_conversation(sample) for sample in _read(data / "locomo" / "locomo-dev.json")]


def multihop(data: Path = DATA) -> Corpus:
    """Scored by recall@5."""
    document = _read(data / "multihop" / "2wiki.json")
    return Corpus(
        "multihop",
        tuple(Turn(passage["id"], f"{passage['title']}\n{passage['text']}") for passage in document["passages"]),
        tuple(Query(question["text"], frozenset(question["evidence"])) for question in document["questions"]),
    )


def beam(data: Path = DATA) -> list[Corpus]:
    """One corpus for each chat. benchmarks/beam.py has its figures."""
    return [_chat(_read(path)) for path in sorted((data / "beam").glob("*.json"))]


def crew_runs(data: Path = DATA) -> list[CrewRun]:
    return [_crew_run(path) for path in sorted((data / "crew-runs").iterdir()) if path.suffix == ".json"]


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _conversation(sample: dict[str, Any]) -> Corpus:
    conversation = sample["conversation"]
    turns = []
    for session in sorted(filter(_SESSION.fullmatch, conversation), key=lambda name: int(name.split("_")[1])):
        date = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in conversation[session]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            content = f"{turn['speaker']}: {turn['text']}{image}"
            turns.append(Turn(turn["dia_id"], content, turn["speaker"], session, date))
    known = {turn.id for turn in turns}

    def cited(evidence: object) -> frozenset[str]:
        return frozenset(f"D{int(day)}:{int(turn)}" for day, turn in _EVIDENCE.findall(str(evidence))) & known

    queries = (
        Query(qa["question"], cited(qa["evidence"]), qa["category"]) for qa in sample["qa"] if qa["category"] < 5
    )
    observations = (
        Observation(fact, cited(evidence))
        for by_speaker in sample["observation"].values()
        for facts in by_speaker.values()
        for fact, evidence in facts
    )
    return Corpus(
        sample["sample_id"],
        tuple(turns),
        tuple(query for query in queries if query.evidence),
        tuple(observation for observation in observations if observation.sources),
    )


def _chat(chat: dict[str, Any]) -> Corpus:
    turns = (
        Turn(str(message["id"]), message["content"], message["role"], f"session {number}", noon)
        for number, session in enumerate(chat["sessions"])
        for noon in [datetime.fromisoformat(session["date"]).replace(hour=12, tzinfo=UTC)]
        for message in session["messages"]
    )
    queries = (
        Query(each["question"], evidence, each["type"], outdated, each.get("answer"))
        for each in chat["questions"]
        for evidence, outdated in [[frozenset(map(str, each.get(name, ()))) for name in ("evidence", "outdated")]]
    )
    return Corpus(chat["name"], tuple(turns), tuple(queries))


def _crew_run(path: Path) -> CrewRun:
    run = _read(path)
    turns = tuple(
        Turn(
            f"{path.stem}:{step}",
            message["content"],
            message.get("name") or message["role"].split("(")[0].strip(),
            path.stem,
        )
        for step, message in enumerate(run["history"])
    )
    return CrewRun(path.stem, run["question"], turns, run["mistake_agent"], int(run["mistake_step"]))


@dataclass(frozen=True)
class Step:
    id: str
    agent: str
    recall: str | None
    uses: Sequence[str]
    """The steps whose notes it really builds on."""
    write: str


@dataclass(frozen=True)
class Story:
    """A crew at work, in which the note of the step `wrong` later proves false."""

    name: str
    steps: Sequence[Step]
    wrong: str

    @property
    def tainted(self) -> set[str]:
        found = {self.wrong}
        for step in self.steps:
            if found.intersection(step.uses):
                found.add(step.id)
        return found - {self.wrong}

    @property
    def innocent(self) -> set[str]:
        """The other later steps."""
        ids = [step.id for step in self.steps]
        return set(ids[ids.index(self.wrong) + 1 :]) - self.tainted


def stories(data: Path) -> list[Story]:
    return [
        Story(story["name"], [Step(**step) for step in story["steps"]], story["wrong"])
        for story in json.loads((data / "lineage" / "stories.json").read_bytes())
    ]


def crew_stories(folder: Path) -> list[Story]:
    """A crew's notes as a story. Before each note, its agent recalls the note's own text."""
    crews = {file.stem: _read(file) for file in sorted(folder.glob("*.json"))}
    return [
        Story(name, [Step(n["key"], n["agent"], n["text"], n["uses"], n["text"]) for n in crew["notes"]], crew["wrong"])
        for name, crew in crews.items()
    ]
