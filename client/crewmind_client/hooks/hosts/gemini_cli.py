"""Gemini CLI."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from crewmind_client.hooks.hosts.host import Host, Moment
from crewmind_client.hooks.transcripts import LeaveOut, Records, Said, text_at, texts

_ADDED = r"(?s)<((?:hook|session)_context)>.*?</\1>|--- Content from referenced files ---.*"


class GeminiCli(Host):
    name = "gemini-cli"
    next_step = "Start a new Gemini CLI session, in a folder that it trusts."
    # Its PreCompress comes before every call of the model, whether or not anything is compressed.
    events = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "AfterAgent": Moment.REPLY,
        "SessionEnd": Moment.END,
    }

    def hooks_file(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "settings.json")

    def timeout(self, moment: Moment) -> int:
        return 1000 * super().timeout(moment)

    def typed(self, prompt: str) -> str:
        return re.sub(_ADDED, "", prompt).strip()

    def reply(self, given: Mapping[str, Any]) -> str:
        return super().reply(given).removesuffix("[no response text]")

    def read(self, records: Records, leave_out: LeaveOut) -> Iterator[Said]:
        """A message is written again whenever it changes. A reply is all that the model says in a turn."""
        messages = {text_at(each, "id"): each for _, each in records() if each.get("type") in ("user", "gemini")}
        spoken = [each for each in messages.values() if each["type"] == "gemini" or self._prompt(each, leave_out)]
        for kind, run in groupby(spoken, lambda each: each["type"]):
            if kind == "user":
                yield from (Said("USER", self._prompt(each, leave_out)) for each in run)
            else:
                replies = list(run)
                text = "\n".join(text for each in replies for text in texts(each.get("content"), leave_out))
                calls = (
                    call for each in replies for call in each.get("toolCalls") or () if call.get("status") == "success"
                )
                files = filter(None, (text_at(call, "resultDisplay", "filePath") for call in calls))
                yield Said("ASSISTANT", text.strip(), files=tuple(files))

    def _prompt(self, message: Mapping[str, Any], leave_out: LeaveOut) -> str:
        return self.typed("".join(texts(message.get("content"), leave_out)))


HOST = GeminiCli()
