"""A terminal agent that remembers you from one run to the next.

    export CREWMIND_KEY=$(crewmind agent create terminal) OPENAI_API_KEY=...
    python examples/terminal_agent.py MODEL [YOUR_NAME]

OPENAI_BASE_URL points it at a compatible endpoint. Ctrl-D ends the session.
"""

import getpass
import sys
from collections.abc import Iterator
from typing import Any

from openai import BadRequestError, OpenAI

from crewmind_client import Client, Tools

INSTRUCTIONS = "You are a helpful assistant. Call add_memory for the user's lasting preferences and facts."
MOST_ROUNDS = 6


def questions() -> Iterator[str]:
    while True:
        try:
            line = input("you> ").strip()
        except (EOFError, KeyboardInterrupt):
            print()
            return
        if line:
            yield line


def complete(llm: OpenAI, **request: Any) -> Any:
    try:
        return llm.chat.completions.create(**request)
    except BadRequestError as error:
        if "reasoning_effort" not in str(error):
            raise
        return llm.chat.completions.create(**request, reasoning_effort="none")  # GPT-5.6 takes tools only so.


def answer(llm: OpenAI, model: str, tools: Tools, messages: list[Any]) -> str:
    for _ in range(MOST_ROUNDS):
        reply = complete(llm, model=model, messages=messages, tools=tools.openai()).choices[0].message
        if not reply.tool_calls:
            return reply.content or "(no answer)"
        messages += [reply, *map(tools.answer, reply.tool_calls)]
    return "I stopped, because that took too many memory operations."


def main(model: str, user: str) -> None:
    with OpenAI() as llm, Client().for_subject(user) as client, client.run(), client.session() as session:
        for question in questions():
            context = session.context(question)  # What is remembered, and this session's latest turns.
            session.remember(question, speaker=user, role="USER", used_none=True)
            messages = [  # What stays the same comes first, and a context opens with the profile: providers cache that.
                {"role": "system", "content": f"{INSTRUCTIONS}\n\n{context.text}"},
                {"role": "user", "content": question},
            ]
            text = answer(llm, model, Tools(client, session_id=session.id), messages)
            print(f"agent> {text}")
            session.remember(text, speaker="agent", role="ASSISTANT")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2] if len(sys.argv) == 3 else getpass.getuser())
