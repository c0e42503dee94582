"""OpenCode. It has plugins in place of hooks, so opencode.js runs the hook as Claude Code would."""

import os
from pathlib import Path

from crewmind_client.hooks.hosts.host import Host


class OpenCode(Host):
    name = "opencode"
    next_step = "Start OpenCode again."
    plugin = Path(__file__).with_suffix(".js")

    def hooks_file(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode", "plugins", "crewmind.js")


HOST = OpenCode()
