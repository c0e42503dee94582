"""What --json prints. Scripts read it, so it keeps to these fields however the SDK's models grow."""

import json
import sys
from datetime import datetime

from pydantic.alias_generators import to_camel

from crewmind.cli.output import inert
from crewmind_client import models

FIELDS: dict[type, str] = {
    models.Named: "name",
    models.Agent: "id name role trust disabled",
    models.Space: "id name type policy grants",
    models.Policy: "min_independent_sources min_trust require_review",
    models.Grant: "agent permission",
    models.MemoryCount: "space kind tier count",
    models.Worker: "name last_run_at last_error",
    models.Story: "memory origins versions descendants omitted promotions retractions readers",
    models.AuditedMemory: "id depth version status content reason sources created_at author space",
    models.Verdict: "id status independent_sources reasons space proposer decided_by created_at",
    models.Retraction: "id reason agent created_at",
    models.Reader: "agent first_at last_at times",
    models.AuditCheck: "intact events receipts head problem",
    models.AuditHead: "sequence hash root",
    models.AuditProblem: "sequence memory_id description",
}


def fields_of(model: object, names: str) -> dict[str, object]:
    """Under the names that the GraphQL API gives them."""
    return {to_camel(name): getattr(model, name) for name in names.split()}


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=_plain))


def print_json_line(value: object) -> None:
    """Legible where it can be. JSON's own escapes stand in where the output is not UTF-8, or for control codes."""
    legible = json.dumps(value, ensure_ascii=False)
    print(legible if sys.stdout.encoding == "utf-8" and inert(legible) == legible else json.dumps(value), flush=True)


def _plain(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else fields_of(value, FIELDS[type(value)])
