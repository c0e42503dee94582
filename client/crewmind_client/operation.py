"""One GraphQL operation: its document, its variables as JSON, and its answer as a model."""

import base64
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, cast, get_args

from pydantic import BaseModel, TypeAdapter
from pydantic.alias_generators import to_camel

from crewmind_client.errors import InvalidInput

Result = TypeVar("Result")


@dataclass(frozen=True)
class Operation(Generic[Result]):
    kind: Literal["query", "mutation", "subscription"]
    field: str
    result: Callable[[], Any]
    """Gives the answer's type, which is made only if the operation is used."""
    arguments: str = ""
    """As the schema declares them: "id: ID!, note: String"."""
    within: tuple[str, str] | None = None
    """The root field and its arguments, where this one is nested in it."""
    once: bool = False
    """It takes no idempotency key and a repeat would answer differently, so it is sent only once."""
    without: tuple[str, ...] = ()
    """Fields of the result's models that are not asked for."""
    nested: Mapping[str, str] | None = None
    """The arguments of fields of the result's models, by field."""

    @cached_property
    def document(self) -> str:
        steps = [(self.field, self.arguments), *([self.within] if self.within else [])]
        nested = self.nested or {}
        body = selection(self.result(), self.without, nested)
        for field, arguments in steps:
            body = f"{{ {field}{_passed(arguments)} {body} }}"
        every = [*(arguments for _, arguments in steps), *nested.values()]
        declared = dict.fromkeys(f"${each}" for arguments in every for each in arguments.split(", ") if each)
        return f"{self.kind}{_listed(list(declared))} {body}"

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.result())

    def read(self, data: Mapping[str, Any]) -> Result:
        return cast("Result", self._adapter.validate_python(data[self.field]))


def _listed(items: list[str]) -> str:
    return f"({', '.join(items)})" if items else ""


def _passed(arguments: str) -> str:
    names = (each.partition(":")[0] for each in arguments.split(", ") if each)
    return _listed([f"{name}: ${name}" for name in names])


def selection(annotation: Any, without: Collection[str], nested: Mapping[str, str]) -> str:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        wanted = {name: each for name, each in annotation.model_fields.items() if name not in without}
        fields = (
            f"{to_camel(name)}{_passed(nested.get(name, ''))} {selection(each.annotation, without, nested)}"
            for name, each in wanted.items()
        )
        return f"{{ {' '.join(each.strip() for each in fields)} }}"
    return "".join(selection(each, without, nested) for each in get_args(annotation))


def as_variables(value: Any) -> Any:
    """Names as the schema spells them, without those that were not given. Metadata is the caller's, and stays as is."""
    if isinstance(value, Mapping):
        given = ((name, each) for name, each in value.items() if each is not None)
        return {to_camel(name): each if name == "metadata" else as_variables(each) for name, each in given}
    if isinstance(value, list | tuple | set | frozenset):
        return [as_variables(each) for each in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else value


def as_json(payload: object) -> str:
    try:
        return json.dumps(payload, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The input cannot be sent as JSON: {error}.") from error
