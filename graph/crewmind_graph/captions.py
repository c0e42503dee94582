"""What Neo4j Browser shows on a memory's node. It has room for a few words, so what tells two apart comes first."""

from crewmind_graph.memories import Memory

LENGTH = 60


def caption(memory: Memory, text: str) -> str:
    """A turn's has its number, and any other's the start of its id, since many texts begin alike."""
    mark = memory.id[:3] if memory.position is None else memory.position + 1
    line = " ".join(text[: 4 * LENGTH].split())
    return f"#{mark} {line if len(line) <= LENGTH else line[: LENGTH - 1] + '…'}"


def stored_caption(text: str) -> str:
    """The same in Cypher, for the node `m` and an expression."""
    return f"'#' + coalesce(toString(m.position + 1), left(m.id, 3)) + ' ' + {text}"


_SORT = "CASE WHEN m.position IS NULL THEN toLower(m.kind) ELSE 'turn' END"
_DAY = "date(m.occurredAt + duration({seconds: coalesce(m.utcOffset, 0)}))"
ARCHIVED = stored_caption(f"'archived ' + {_SORT} + ', ' + toString({_DAY})")
"""It holds nothing of the text, which is in the cold store alone."""
