"""Messages as long as real chats have."""

from crewmind.core import limits
from crewmind_client import openai_agents
from crewmind_client.langgraph import store


def test_a_batch_with_a_very_long_message_is_stored_whole_and_recalled_by_its_end(ada):
    long = ("The build log goes on." + " " * 2000) * 175 + "\n\nThe culprit was the zeppelin driver."
    turns = [{"content": "Here is the log."}, {"content": long}]
    assert len(long) > 350_000
    stored = ada.call("observe", "memory { content }", turns=turns)
    assert [each["memory"] for each in stored] == turns
    assert ada.recall("zeppelin driver", "content")[0] == {"content": long}


def test_the_adapters_keep_as_much_as_the_server_takes():
    assert openai_agents.MOST_CHARACTERS == store.MOST_CHARACTERS == limits.CONTENT_CHARACTERS
