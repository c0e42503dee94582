"""Small stores where one memory plainly is the answer. Written and labelled by a model."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from benchmarks.datasets import Corpus, Query, Turn
from benchmarks.tuning.store import NOW

_NOTES = (
    ("The staging database runs Postgres 16 on port 5433.", "Which port does the staging database use?"),
    ("Dana is allergic to peanuts.", "What food must Dana avoid?"),
    ("Refunds over 200 euros need a manager's approval.", "Who has to approve a large refund?"),
    ("The user prefers short answers with no emoji.", "how does the user like replies written"),
    ("Deploys are frozen on Fridays.", "When can we not deploy?"),
    ("The office wifi password is on the fridge.", "wifi password"),
    ("Lee moved to Lisbon last spring.", "Where does Lee live?"),
    ("Backups run nightly and are kept for thirty days.", "How long do we keep backups?"),
    ("The API allows 100 requests a minute.", "What is the rate limit?"),
    ("Priya owns the billing service.", "Who is responsible for billing?"),
    ("My dog is a beagle called Toast.", "What pet do I have?"),
    ("Retry failed uploads three times, then alert the operator.", "What should happen when an upload fails?"),
)
_SAME_NAMES = (
    "Dana drives a blue van.",
    "Lisbon has seven hills.",
    "Priya runs marathons.",
    "Postgres is open source.",
)
_VAGUE = (
    "Last week in Berlin we talked for hours about the database, the office and whether staging needs a port or a "
    "password. I told Dana that refunds, backups and billing all came up, as did the rate at which we deploy, "
    "but nobody wrote down a limit, who would approve what, or how long any of it should take."
)
_CHAT = (
    ("Ana", "Morning! Did the migration finish?"),
    ("Ben", "Yes, it finished at 6am with no errors."),
    ("Ana", "Great. Where are you going on holiday?"),
    ("Ben", "Sardinia, for two weeks."),
    ("Ana", "Lovely. I adopted a cat on Sunday."),
    ("Ben", "Congratulations, Ana! I went to Leeds last week and saw three of them."),
    ("Ana", "The signing key is stored in the vault."),
    ("Ben", "Thanks, noted. I told Marta yesterday."),
    ("Ana", "I play the cello."),
    ("Ben", "I play the drums."),
)
_CHAT_ANSWERS = {
    "When did the migration finish?": 1,
    "Where is Ben going on holiday?": 3,
    "What pet did Ana adopt?": 4,
    "Where is the signing key stored?": 6,
    "signing key": 6,
    "What instrument does Ana play?": 8,
    "What instrument does Ben play?": 9,
}
_LOOKALIKES = (
    ("Order {} was refunded.", "Was order {} refunded?", [f"ORD-{number}" for number in range(4815, 4827)]),
    ("Order {} was refunded.", "When did we refund order {}?", [str(number) for number in range(4815, 4827)]),
    ("Worker {} ran out of memory.", "worker {}", [str(number) for number in range(8, 16)]),
    ("The import failed with {}.", "{}", [f"E{number}" for number in range(1038, 1046)]),
    ("Job {} timed out.", "What happened to {}?", [f"3f2b8c1e-9d4a-4b7e-a1c5-7e6d5f4a3b2{end}" for end in "0123ab"]),
    ("The column {} is indexed.", "Is {} indexed?", ["user_id", "user_ids", "id_user", "user_id_old", "userId"]),
    ("The parser is written in {}.", "{}", ["C++", "C#", "F#", "Go"]),
    ("Restart {} after a change.", "{}", ["billing-api", "billing-api-proxy", "api-billing", "billing-db"]),
    ("The handler is in {}.", "{}", ["a.b/c", "a.b/d", "a/b.c", "b.a/c"]),
    ("{}.", "{}", ["Dana paid Lee", "Lee paid Dana", "Dana paid Kim"]),
)
_SCRIPTS = (
    ("我们下周开始学习机器学习的基础课程。", "机器学习"),
    ("今天的天气很好，我们去公园散步。", "公园"),
    ("東京の会議は来週の月曜日に延期されました。", "会議"),
    ("서울에서 새로운 프로젝트를 시작했습니다.", "프로젝트"),
    ("พรุ่งนี้จะมีการประชุมที่กรุงเทพ", "ประชุม"),
    ("मुझे किताबें पढ़ना पसंद है।", "किताब"),
    ("ذهب الولد إلى المَدْرَسَة صباحا", "مدرسة"),
    ("Встреча пройдёт в Москве.", "Москва"),
    ("We met at the café on the corner.", "cafe"),
    ("The launch went well 🚀", "🚀"),
)
_DAYS_AGO = {"What did the backup job do yesterday?": 1, "backup job 5 days ago": 5, "backup job on 2025-12-23": 9}


def fixtures() -> list[Corpus]:
    """The answer should come first in each."""
    notes = [Turn(str(row), text) for row, (text, _) in enumerate(_NOTES)]
    asked = {query: row for row, (_, query) in enumerate(_NOTES)}
    labelled = [Turn(str(row), f"{who}: {text}", who, "chat") for row, (who, text) in enumerate(_CHAT)]
    unlabelled = [replace(turn, content=text) for turn, (_, text) in zip(labelled, _CHAT, strict=True)]
    rambling = [Turn(f"vague {row}", text, "Ben", "meeting") for row, text in enumerate(_VAGUE.split(", "))]
    daily = [
        Turn(str(day), "The backup job ran.", occurred_at=NOW - timedelta(days=day, hours=-12)) for day in range(1, 15)
    ]
    return [
        *tiny_stores(),
        _corpus("notes beside a long vague one", [Turn("vague", _VAGUE), *notes], asked),
        _corpus("notes beside a vague session", [*rambling, *notes], asked),
        _corpus("notes that share names", [*(Turn(text, text) for text in _SAME_NAMES), *notes], asked),
        _corpus("notes as one session", [replace(note, session="log") for note in notes], asked),
        _corpus("short chat", labelled, _CHAT_ANSWERS),
        _corpus("short chat without labels", unlabelled, _CHAT_ANSWERS),
        _corpus("dates", daily, _DAYS_AGO),
        _corpus(
            "scripts",
            [Turn(str(row), text) for row, (text, _) in enumerate(_SCRIPTS)],
            {query: row for row, (_, query) in enumerate(_SCRIPTS)},
        ),
        *(
            _corpus(
                f"lookalikes of {names[0]}",
                [Turn(str(row), text.format(name), session=session) for row, name in enumerate(names)],
                {query.format(name): row for row, name in enumerate(names)},
            )
            for text, query, names in _LOOKALIKES
            for session in (None, "log")
        ),
    ]


def tiny_stores() -> list[Corpus]:
    """Three notes each. No store answers another's queries."""
    return [
        _corpus(
            "three notes",
            [Turn(str(row), _NOTES[row][0]) for row in range(start, start + 3)],
            {_NOTES[row][1]: row for row in range(start, start + 3)},
        )
        for start in range(0, len(_NOTES), 3)
    ]


def _corpus(name: str, turns: Sequence[Turn], answers: dict[str, int]) -> Corpus:
    return Corpus(name, tuple(turns), tuple(Query(text, frozenset({str(row)})) for text, row in answers.items()))
