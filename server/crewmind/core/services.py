"""A service is a class whose fields name all that it needs. Each is built once, on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar, cast, dataclass_transform, get_type_hints

Service = TypeVar("Service")


@dataclass_transform(frozen_default=True)
def service(kind: type[Service]) -> type[Service]:
    return dataclass(frozen=True, eq=False)(kind)


class Services:
    def __init__(self, parts: Mapping[Any, object]) -> None:
        """`parts` are what start-up has opened, such as the database, by the type under which services ask for them."""
        self._built = dict(parts)

    def provide(self, kind: Any, part: object) -> None:
        self._built[kind] = part

    def __getitem__(self, kind: type[Service]) -> Service:
        if kind not in self._built:
            hints = get_type_hints(kind)
            needs = {each.name: self[hints[each.name]] for each in fields(cast("Any", kind))}
            self._built[kind] = kind(**needs)
        return cast("Service", self._built[kind])
