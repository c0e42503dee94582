"""The parts of a conversation that are left out of memory, by the names that an import reports."""

INSTRUCTIONS = "instructions to the model"
THINKING = "thinking"
TOOLS = "tool calls and results"
MEDIA = "pictures and attachments"
ABANDONED = "messages on abandoned branches"
ADDED = "text that the program added"
EVENTS = "events and bookkeeping"
SUBAGENTS = "subagents' messages"
MISSHAPEN = "messages of an unknown shape"
PRIVATE = "private text and the replies to it"
NOT_CAPTURED = "what was said with capture off"

SPOKEN = ("text", "input_text", "output_text", "voice_note")
"""The types of those that are kept."""

_KINDS = {"thinking": THINKING, "reasoning": THINKING, "tool": TOOLS, "image": MEDIA, "audio": MEDIA, "file": MEDIA}


def kind_of(type: str) -> str:
    return next((kind for word, kind in _KINDS.items() if word in type), EVENTS)
