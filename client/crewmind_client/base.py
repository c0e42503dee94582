"""What the models of the server's answers are made of."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic.alias_generators import to_camel

Known = TypeVar("Known")
Open = Annotated[Known, GetPydanticSchema(lambda _, schema_of: schema_of(str))]
"""An enumeration in an answer. A newer server may send a value that is not listed, and it is read as it is."""


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True)
