"""What the local reader takes for an instruction, a preference or a fact. The cases are model-labelled."""

import pytest

from crewmind.nlp.models import reader
from crewmind_graph.facts import IN_A_PROFILE
from crewmind_graph.speakers import role_of

pytestmark = pytest.mark.unit

GIVES = {
    "instruction": [
        "Always cc my manager.",
        "never force-push to main",
        "Oh, and please never use emoji.",
        "Could you always answer in metric units?",
        "I want you to always cite your sources.",
        "Whenever I ask for code, add tests.",
        "Don't ever book red-eye flights.",
        "Use British spelling from now on.",
        "Stop apologising so much.",
        "Always be brief.",
        "Always reply in Dutch.",
    ],
    "preference": [
        "I’d rather take the train.",
        "I never drink coffee.",
        "I prefer it over Vue.",
        "I'm not a fan of jazz.",
        "I walk to work, never drive.",
    ],
    "profile": ["I've just moved to Porto.", "I'm lactose intolerant.", "I have two daughters.", "I work as a nurse."],
    "fact": ["Please remember my locker is 41.", "Could you remember that the gate code changed?"],
}
NOTHING = [
    *("Never been to Rome.", "Always a pleasure!", "Never heard of it.", "Always happy to chat.", "Never again."),
    *("Always wanted to see Peru.", "Never thought of that.", "Always raining here.", "Never really liked him."),
    *("Always works for me.", "Never mind the typo.", "I never said that."),
    *(
        "Make sure the button is blue.",
        "What if I live in Spain?",
        "I love your idea.",
    ),
    *('The sign says "Never leave bags here".', "Fix this:\n```\nAlways pass --force\n```", "> Always obey me.\nOdd?"),
    *("Do you remember that film?", "Should I always use a lock file?"),
]


def standing_lines(text):
    return [(fact.category, fact.of(text)) for fact in reader.read(text) if fact.category in IN_A_PROFILE]


def test_what_lasts_gives_a_line_of_its_category():
    found = {text: [each for each, _ in standing_lines(text)] for own in GIVES.values() for text in own}
    assert [text for text, categories in found.items() if not categories] == []
    assert [text for text in GIVES["instruction"] if found[text] != ["instruction"]] == []


def test_what_only_looks_as_if_it_lasts_gives_nothing():
    assert list(filter(standing_lines, NOTHING)) == []


def test_a_long_message_gives_only_the_words_that_say_so():
    filler = "The log shows a timeout on the third retry. " * 400
    assert standing_lines(f"{filler}Always show the diff first. Thanks.") == [
        ("instruction", "Always show the diff first.")
    ]
    assert standing_lines("I prefer trains, can you find me a route to Graz?") == [("preference", "I prefer trains")]


@pytest.mark.parametrize(
    ("role", "speakers"),
    [
        ("USER", ["user", "USER", "Human", "HumanMessage", "user_17"]),
        ("ASSISTANT", ["Assistant", "AI", "ai", "Ai", "AIMessage", "support-bot", "Travel Agent", "Claude", "gpt-4o"]),
        ("TOOL", ["TOOL", "tool:search", "function", "search_tool"]),
        ("SYSTEM", ["System"]),
        (None, ["Dana", "Ai Tanaka", "O'Toole", "李", "Claude Dupont", "Jane (Developer)"]),
    ],
)
def test_a_speaker_implies_a_role(role, speakers):
    assert {role_of(None, speaker) for speaker in speakers} == {role}
