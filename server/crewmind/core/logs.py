"""Log lines as JSON, each with the id of the request that caused it."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "request": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where it happened and what kind it was. Its message may quote a memory.
            frames = traceback.extract_tb(error.__traceback__)
            entry["error"] = " ".join([type(error).__name__, str(getattr(error, "code", ""))]).strip()
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps({name: value for name, value in entry.items() if value is not None})


def configure_logs(level: str) -> None:
    """Only our own loggers go below warnings: libraries' debug lines hold queries and headers."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("crewmind").setLevel(level.upper())
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions.
