"""Cursor, by its documentation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crewmind_client.hooks.hosts.host import Event, Host, Moment


class Cursor(Host):
    name = "cursor"
    next_step = "Open a new chat in Cursor."
    events = dict(
        zip(
            ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "preCompact", "sessionEnd"),
            Moment,
            strict=True,
        )
    )
    relay_options = ("--folder", "${workspaceFolder}")  # It does not start a user's servers in the workspace.
    required_settings = {"version": 1}

    def hooks_file(self) -> Path:
        return Path.home() / ".cursor" / "hooks.json"

    def servers_file(self) -> Path:
        return Path.home() / ".cursor" / "mcp.json"

    def hook_entry(self, command: str, moment: Moment) -> dict[str, Any]:
        return {"command": command, "timeout": self.timeout(moment)}

    def folder(self, given: Mapping[str, Any]) -> Path | None:
        """It runs a user's hooks in ~/.cursor, and a window with no folder has no repository."""
        roots = given.get("workspace_roots")
        return Path(roots[0]) if roots else None

    def answer(self, event: Event, context: str, warning: str) -> dict[str, Any]:
        """It has no place for a warning."""
        goes_on = {"continue": True} if event.moment is Moment.PROMPT else {}
        return goes_on | ({"additional_context": context} if context else {})


HOST = Cursor()
