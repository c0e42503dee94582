"""What the readers of products' exports share."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import SPOKEN, kind_of

Keyword = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]


class Shape(BaseModel):
    """The fields of a record that a reader needs. Others are ignored, and a null is as good as none."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {name: each for name, each in value.items() if each is not None} if isinstance(value, dict) else value


class Part(Shape):
    type: Keyword = "text"
    text: str = ""


Shaped = TypeVar("Shaped", bound=Shape)


def shaped(shape: type[Shaped], place: str, value: object) -> Shaped:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        failure = error.errors(include_input=False)[0]
        field = ".".join(map(str, failure["loc"])) or "It"
        raise InvalidInput(f"{place}: {field} is not as the format has it. {failure['msg']}.") from error


def texts(source: Source, content: str | list[Part]) -> list[str]:
    """The parts of a message that were said. The others are counted as left out."""
    if isinstance(content, str):
        return [content]
    said = []
    for part in content:
        if part.type in SPOKEN:
            said.append(part.text)
        else:
            source.leave_out(kind_of(part.type))
    return said


def branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """The ids from the root of a conversation's tree to this leaf."""
    path: dict[str, None] = {}
    while leaf in parents and leaf is not None and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
