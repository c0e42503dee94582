"""Memory for coding agents, through their hooks.

A hook is a new process for each prompt, so what it imports is most of its time. These modules use the standard
library, and not the rest of the client.
"""

HOSTS = ("claude-code", "codex", "gemini-cli", "opencode", "cursor")
"""Each has its description in `hosts`."""
