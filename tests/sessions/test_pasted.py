"""Recalled text that a host pastes into a message is not stored as the user's words."""

import json

import pytest

from crewmind.memories.pasted import own_words
from crewmind.recall.context.quotes import render
from crewmind_client import Client, Tools
from tests.recall.context.test_packing import quoted

ASKED = "I moved to Tartu. When is my refund due?"
TEXTS = ('Refunds take "five" days.\nAsk <b>Kim</b> {first}.', "Gift cards cannot be returned.")
CONTEXT = render([quoted(str(n), text, place=n) for n, text in enumerate(TEXTS)], omitted=12)
SHOWN = [{"id": "abcdefg", "content": text + "\\", "author": "ada", "occurred_at": "2025-03-14"} for text in TEXTS]
FOUND = {"memories": SHOWN, "confidence": 0.5, "advice": "VERIFY"}


def escaped(text):
    return json.dumps(text)[1:-1]


@pytest.mark.unit
@pytest.mark.parametrize("message", ["{}\n\nASKED", "ASKED {}", "{}\nASKED\n{}", "```xml\n{}\n```\nASKED"])
def test_only_the_words_outside_it_are_kept(message):
    for pasted in (
        CONTEXT,
        CONTEXT.replace("\n", "\r\n"),
        escaped(CONTEXT),
        escaped(escaped(CONTEXT)),
        escaped(CONTEXT).replace("<", "\\u003c").replace(">", "\\u003e"),
        json.dumps({"context": CONTEXT, "tokens": 80, "advice": "ANSWER"}),
        json.dumps(FOUND),
        json.dumps(FOUND, indent=2),
        escaped(json.dumps(FOUND)),
        json.dumps(SHOWN[0]),
    ):
        assert own_words(message.replace("ASKED", ASKED).replace("{}", pasted)) == ASKED, pasted


@pytest.mark.unit
@pytest.mark.parametrize("pasted", [CONTEXT, json.dumps(FOUND)], ids=["context", "result"])
def test_it_may_be_cut_off_anywhere_in_its_last_memory(pasted):
    for end in range(pasted.index("Gift"), len(pasted)):
        kept = own_words(f"{pasted[:end]}\n{ASKED}")
        assert kept.endswith(ASKED)
        assert len(kept) <= len(ASKED) + 20, kept
        assert "Gift" not in kept


@pytest.mark.unit
def test_a_cut_that_is_marked_or_takes_the_beginning():
    assert own_words(f"{CONTEXT[: CONTEXT.index('cannot')]}... {ASKED}") == ASKED
    assert own_words(f"{ASKED}\n{CONTEXT[CONTEXT.index('# Facts') :]}") == ASKED


@pytest.mark.unit
@pytest.mark.parametrize(
    "message",
    [
        " What does <memory> mean in C++? #include <memory>\n",
        '<memory id="1" size="4">DDR5</memory> is in my libvirt file.',
        "Home » Shop » Shoes is the path.\n# Facts\nI have two cats.",
        "<facts>\nI have two cats.\n</facts>\n<notice>Closed on Monday.</notice>",
        '{"id": "invoice", "content": "Two chairs"} and {"context": "mine"}',
    ],
)
def test_a_users_own_markup_stays(message):
    assert own_words(message) == message


def test_observe_stores_only_what_the_user_said(ada):
    ada.write("Refunds take five days.")
    with Client(ada.server.url, ada.key) as client:
        results = [Tools(client).call(name, {"query": "refund"}).text for name in ("search_memory", "get_context")]
    context = ada.context("refund")["text"]
    assert all("five days" in each for each in (context, *results))
    turns = [{"content": f"{each}\n\n{ASKED}"} for each in (context, *results)] + [{"content": context}]
    observed = ada.call("observe", "kept memory { content }", turns=turns)
    assert [(each["kept"], each["memory"]["content"]) for each in observed] == [
        *[(True, ASKED)] * 3,
        (False, "[recalled memories]"),
    ]
