"""Writes the Python client's enumerations, inputs, models and operations, from schema.graphql and operations.graphql.

With --check it writes nothing, and fails if one of them is out of date.
"""

import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLEnumType,
    GraphQLField,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLSchema,
    OperationDefinitionNode,
    build_schema,
    get_named_type,
    get_nullable_type,
    is_required_argument,
    is_required_input_field,
    parse,
    print_ast,
)

CLIENT = Path(__file__).parent
NOTICE = "# client/generate.py writes this file. To change it, change operations.graphql or the server's schema."

SCALARS = {"ID": "str", "String": "str", "Int": "int", "Float": "float", "Boolean": "bool", "DateTime": "datetime"}
INPUT_NAMES = {
    "AttachmentInput": "NewAttachment",
    "FactInput": "NewFact",
    "MemoryInput": "NewMemory",
    "PolicyInput": "PolicyChange",
    "RetentionInput": "RetentionRule",
    "SoughtInput": "Sought",
    "SpaceSettingsInput": "SettingsChange",
    "TurnInput": "NewTurn",
}
MEMORY_KEYWORDS = {"MemoryFields": {"content"}, "TurnFields": {"content", "space", "sessionId", "subject"}}
"""What a client's `remember` and a session's take as keywords: a `MemoryInput` but for these."""

Fragments = Mapping[str, FragmentDefinitionNode]


def enums(schema: GraphQLSchema) -> Iterator[str]:
    yield '"""The API\'s enumerations, as plain strings."""'
    yield "from typing import Literal"
    yield "Action = str"
    yield '"""Such as MEMORY_WRITTEN. It is left open, so that a newer server\'s events can still be read."""'
    for name, kind in sorted(schema.type_map.items()):
        if isinstance(kind, GraphQLEnumType) and name != "Action" and not name.startswith("__"):
            yield f"{name} = Literal{list(kind.values)}"


def inputs(schema: GraphQLSchema) -> Iterator[str]:
    yield '"""What a caller gives. The server checks the values; schema.graphql describes each field."""'
    yield "from collections.abc import Sequence"
    yield "from datetime import datetime"
    yield "from typing import Any, Required, TypedDict"
    yield "from crewmind_client import enums"
    yield "from crewmind_client.references import References"
    kinds = {name: kind for name, kind in schema.type_map.items() if isinstance(kind, GraphQLInputObjectType)}
    for name, kind in sorted(kinds.items(), key=lambda each: (_holds_inputs(each[1]), each[0])):
        yield from _typed_dict(INPUT_NAMES.get(name, name), kind.fields, kind.description)
    for name, left_out in MEMORY_KEYWORDS.items():
        fields = {field: each for field, each in kinds["MemoryInput"].fields.items() if field not in left_out}
        yield from _typed_dict(name, fields, "The keywords of a `remember`.")


def _holds_inputs(kind: GraphQLInputObjectType) -> bool:
    """Python needs those that it holds to be defined first."""
    return any(isinstance(get_named_type(each.type), GraphQLInputObjectType) for each in kind.fields.values())


def _typed_dict(name: str, fields: Mapping[str, GraphQLInputField], description: str | None) -> Iterator[str]:
    yield f"class {name}(TypedDict, total=False):"
    yield f'    """{description}"""'
    for field, definition in fields.items():
        kind = get_named_type(definition.type)
        if isinstance(kind, GraphQLEnumType):
            named = f"enums.{kind.name}"
        else:
            named = (SCALARS | INPUT_NAMES | {"JSON": "Any", "Base64": "bytes"}).get(kind.name, kind.name)
        annotation = '"References | None"' if field == "derivedFrom" else _wrapped(definition.type, named, "Sequence")
        yield f"    {_snake(field)}: {f'Required[{annotation}]' if is_required_input_field(definition) else annotation}"


def fragments(schema: GraphQLSchema, wanted: Fragments) -> Iterator[str]:
    yield '"""A model for each fragment. Import them from `crewmind_client.models`."""'
    yield "from datetime import datetime"
    yield "from typing import Any"
    yield "from crewmind_client import enums"
    yield "from crewmind_client.base import Model, Open"
    for name, fragment in wanted.items():
        kind: Any = schema.type_map[fragment.type_condition.name.value]
        selections = fragment.selection_set.selections
        bases = [each.name.value for each in selections if isinstance(each, FragmentSpreadNode)]
        yield f"class {name}({', '.join(bases) or 'Model'}):"
        if fragment.description:
            yield f'    """{fragment.description.value}"""'
        for node in selections:
            if isinstance(node, FieldNode):
                definition = kind.fields[node.name.value].type
                named = _fragment_in(node) or _leaf(definition)
                if "optional" in _directives(node):
                    annotation = f"{_wrapped(get_nullable_type(definition), named)} = None"
                else:
                    annotation = _wrapped(definition, named)
                yield f"    {_snake(node.name.value)}: {annotation}"


def operations(schema: GraphQLSchema, wanted: list[OperationDefinitionNode], known: Fragments) -> Iterator[str]:
    yield '"""Each operation that the client sends."""'
    yield "# ruff: noqa: E501"
    yield "from __future__ import annotations"
    yield "from crewmind_client import enums, models"
    yield "from crewmind_client.operation import Operation"
    for operation in wanted:
        yield _operation(schema, operation, known)


def _operation(schema: GraphQLSchema, operation: Any, known: Fragments) -> str:
    kind, options = operation.operation.value, dict[str, str]()
    [node] = operation.selection_set.selections
    field = _fields(schema.get_root_type(operation.operation))[node.name.value]
    if (inner := _field_in(node)) and inner.name.value != "nodes":
        options["within"] = repr((node.name.value, _arguments(field)))
        node, field = inner, _fields(field.type)[inner.name.value]

    fragment = _fragment_in(_field_in(node) or node)
    result = f"models.{fragment.removesuffix('Fields')}" if fragment else _leaf(field.type, "enums.{}")
    if _field_in(node):
        result = f"models.{'Findings' if 'coverage' in _fields(field.type) else 'Page'}[{result}]"
    result = _wrapped(field.type, result)

    selections: Any = known[fragment].selection_set.selections if fragment else ()
    if names := [each.name.value for each in selections if "arguments" in _directives(each)]:
        options["nested"] = repr({_snake(name): _arguments(_fields(field.type)[name]) for name in names})
    if "once" in (directives := _directives(operation)):
        options["once"] = "True"
    if "without" in directives:
        options["without"] = repr(tuple(_snake(print_ast(each.value)) for each in directives["without"]))

    given = [repr(kind), repr(node.name.value), f"lambda: {result}", repr(_arguments(field))]
    given += [f"{name}={value}" for name, value in options.items()]
    return f"{_snake(operation.name.value).upper()}: Operation[{result}] = Operation({', '.join(given)})"


def _arguments(field: GraphQLField) -> str:
    """One that has a default may be left out, so its variable may be null."""
    types = {
        name: each.type if is_required_argument(each) else get_nullable_type(each.type)
        for name, each in field.args.items()
    }
    return ", ".join(f"{name}: {kind}" for name, kind in types.items())


def _fields(kind: Any) -> Any:
    return get_named_type(kind).fields


def _field_in(node: FieldNode) -> FieldNode | None:
    inner = node.selection_set and node.selection_set.selections[0]
    return inner if isinstance(inner, FieldNode) else None


def _fragment_in(node: FieldNode) -> str | None:
    inner = node.selection_set and node.selection_set.selections[0]
    return inner.name.value if isinstance(inner, FragmentSpreadNode) else None


def _directives(node: Any) -> dict[str, Any]:
    return {each.name.value: each.arguments for each in node.directives or ()}


def _leaf(kind: Any, enumeration: str = "Open[enums.{}]") -> str:
    named = get_named_type(kind)
    if isinstance(named, GraphQLEnumType):
        return enumeration.format(named.name)
    return (SCALARS | {"JSON": "Any", "Base64": "str"})[named.name]


def _wrapped(kind: Any, named: str, sequence: str = "list") -> str:
    """The annotation of a type with its lists and nulls, given that of the named type inside them."""
    inner = kind.of_type if isinstance(kind, GraphQLNonNull) else kind
    annotation = f"{sequence}[{_wrapped(inner.of_type, named, sequence)}]" if isinstance(inner, GraphQLList) else named
    return annotation if inner is not kind or annotation == "Any" else f"{annotation} | None"


def _snake(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def _formatted(lines: Iterator[str], path: Path) -> str:
    source = "\n".join([NOTICE, *lines])
    for command in (["format"], ["check", "--select", "I", "--fix"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", "--stdin-filename", str(path)]
        source = subprocess.check_output(ruff, input=source, text=True)
    return source


def main() -> None:
    schema = build_schema((CLIENT.parent / "schema.graphql").read_text())
    definitions = parse((CLIENT / "operations.graphql").read_text()).definitions
    known = {each.name.value: each for each in definitions if isinstance(each, FragmentDefinitionNode)}
    sent = [each for each in definitions if isinstance(each, OperationDefinitionNode)]
    modules = {
        "enums.py": enums(schema),
        "inputs.py": inputs(schema),
        "fragments.py": fragments(schema, known),
        "operations.py": operations(schema, sent, known),
    }
    for name, lines in modules.items():
        path = CLIENT / "crewmind_client" / name
        source = _formatted(lines, path)
        if "--check" not in sys.argv:
            path.write_text(source)
        elif path.read_text() != source:
            sys.exit(f"{path} is out of date. Run: scripts/generate")


if __name__ == "__main__":
    main()
