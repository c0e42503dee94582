"""Short ways to describe the schema. Its arguments and input objects are made from the types that check them."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from operator import attrgetter
from types import UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, cast, get_args, get_origin

import strawberry
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo
from strawberry.annotation import StrawberryAnnotation
from strawberry.scalars import JSON, Base64
from strawberry.types import get_object_definition
from strawberry.types.arguments import InputContext, StrawberryArgument
from strawberry.types.base import StrawberryOptional
from strawberry.types.field import StrawberryField

from crewmind.core.inputs import IS_ID, Input, parsed
from crewmind.core.paging import Page

Node = TypeVar("Node")
Resolver = TypeVar("Resolver", bound=Callable[..., object])


def doc(description: str) -> Any:
    """A field that is given when its object is made."""
    return strawberry.field(description=description)


def stored(description: str, through: Callable[[Any, Any], object] | None = None, *, at: str = "") -> Any:
    """A field that shows an attribute of its object's `record`: that of the same name, or the one `at` a dotted path.

    `through(view, value)` makes the result of a value that is not null, such as an agent of its id.
    """
    field = Stored(description=description, metadata={"through": through, "at": at})
    field.init = field.repr = field.compare = False
    return field


class Stored(StrawberryField):
    @property
    def path(self) -> str:
        return self.metadata["at"] or self.python_name

    @cached_property
    def _read(self) -> Callable[[object], object]:
        return attrgetter(f"record.{self.path}")

    def get_result(self, source: Any, info: strawberry.Info | None, args: list[Any], kwargs: Any) -> Any:
        value = self._read(source)
        if value is None or (value == "" and isinstance(self.type, StrawberryOptional)):  # Records have "" for null.
            return None
        return through(source.view, value) if (through := self.metadata["through"]) else value


def resolves(description: str, graphql_type: object = None) -> Callable[[Resolver], Resolver]:
    """A field that a function works out.

    After its object, the function may take the request's `view`. Each other parameter is an argument, which is checked
    against its annotation. A bare `Input` stands for as many arguments as it has fields.
    """
    declare = partial(_resolved, description=description, graphql_type=graphql_type)
    return cast("Callable[[Resolver], Resolver]", declare)


def extends(owner: type, description: str) -> Callable[[Callable[..., object]], None]:
    """GraphQL's `extend type`: a feature adds a field to another's type, which then need not import it."""

    def add(function: Callable[..., object]) -> None:
        field = _resolved(function, description)
        field.origin = owner
        get_object_definition(owner, strict=True).fields.append(field)

    return add


def _resolved(function: Callable[..., object], description: str, graphql_type: object = None) -> StrawberryField:
    kind, is_subscription = StrawberryAnnotation.from_annotation(graphql_type), inspect.isasyncgenfunction(function)
    field = _Resolved(description=description, type_annotation=kind, is_subscription=is_subscription)(function)
    field.arguments = [_argument(*each) for parameter in field.parameters for each in _fields(parameter).items()]
    return field


class _Resolved(StrawberryField):
    @cached_property
    def _function(self) -> Any:
        return self.base_resolver and self.base_resolver.wrapped_func

    @cached_property
    def _takes_view(self) -> bool:
        return "view" in inspect.signature(self._function).parameters

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return [each for each in list(inspect.signature(self._function).parameters.values())[1:] if each.name != "view"]

    @property
    def is_basic_field(self) -> bool:
        """One that takes only its object is called directly: with no `Info`, arguments or chain of extensions."""
        return not (self.parameters or self._takes_view)

    def get_result(self, source: Any, info: strawberry.Info | None, args: list[Any], kwargs: Any) -> Any:
        if info is None:
            return self._function(source)
        values = {each.name: _value(each, kwargs) for each in self.parameters}
        if self._takes_view:
            values["view"] = info.context.view
        return self._function(source, **values)


def _is_input(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Input)


def _fields(parameter: inspect.Parameter) -> Mapping[str, FieldInfo]:
    if _is_input(parameter.annotation):
        return cast("type[Input]", parameter.annotation).model_fields
    if parameter.default is parameter.empty:
        return {parameter.name: FieldInfo.from_annotation(parameter.annotation)}
    return {parameter.name: FieldInfo.from_annotated_attribute(parameter.annotation, parameter.default)}


def _value(parameter: inspect.Parameter, arguments: Mapping[str, object]) -> object:
    """Null means the same as leaving an argument out."""
    kind = parameter.annotation
    if _is_input(kind):
        return parsed(kind, {name: arguments[name] for name in kind.model_fields if arguments.get(name) is not None})
    value = arguments.get(parameter.name)
    return parameter.default if value is None else parsed(kind, value, _graphql_name(parameter.name))


_graphql_name = cache(to_camel)


def _argument(name: str, field: FieldInfo) -> StrawberryArgument:
    """The schema shows a default that is a plain value. For any other it shows null."""
    kind, default = _input_type(field.rebuild_annotation()), field.default
    if field.is_required():
        default = strawberry.UNSET
    elif not isinstance(default, str | int | float):
        kind, default = kind | None, None
    return StrawberryArgument(name, None, StrawberryAnnotation(kind), description=field.description, default=default)


def _input_type(annotation: Any) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return strawberry.ID if IS_ID in parts else _input_type(parts[0])
    if origin in (list, tuple):
        return list[_input_type(parts[0])]  # type: ignore[misc]
    if origin in (Union, UnionType):
        return _input_type(parts[0]) | None
    return (
        _input_object(annotation) if _is_input(annotation) else {Any: JSON, bytes: Base64}.get(annotation, annotation)
    )


@cache
def _input_object(model: type[Input]) -> type:
    """Its values stay plain data until their whole argument is checked, so that an error can say where they stood."""
    types = {name: _input_type(field.rebuild_annotation()) for name, field in model.model_fields.items()}
    optional = {name: types[name] | None for name, field in model.model_fields.items() if not field.is_required()}
    name = model.model_config.get("title")
    made = strawberry.input(fields_like(model, types | optional), name=name, description=model.__doc__)
    definition = get_object_definition(made, strict=True)
    by_name = {to_camel(each.python_name): each for each in definition.fields}

    def as_data(_: type, given: Mapping[str, object], context: InputContext) -> dict[str, object]:
        present = ((by_name[name], value) for name, value in given.items() if value is not None)
        return {field.python_name: context.convert(value, field.type) for field, value in present}

    definition.from_input = as_data
    return made


def fields_like(model: type[Input], types: Mapping[str, object]) -> type:
    """A class for Strawberry, with a model's name and described fields. `types` has those whose type differs."""
    annotations = {name: types.get(name, field.annotation) for name, field in model.model_fields.items()}
    fields = {name: doc(field.description or "") for name, field in model.model_fields.items()}
    return type(model.__name__, (), {"__annotations__": annotations, **fields})


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool = doc("Whether more follow.")
    end_cursor: str | None = doc("Pass it as `after` for the next page.")

    @classmethod
    def of(cls, page: Page[Any]) -> "PageInfo":
        return cls(has_next_page=page.has_next, end_cursor=page.end_cursor)


@strawberry.type(description="One page of a list.")
class Connection(Generic[Node]):
    nodes: list[Node] = doc("The items on this page.")
    page_info: PageInfo = doc("Where this page ends.")


def connection(page: Page[Any], nodes: list[Node]) -> Connection[Node]:
    return Connection(nodes=nodes, page_info=PageInfo.of(page))
