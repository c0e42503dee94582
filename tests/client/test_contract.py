"""The client against schema.graphql, and as a distribution."""

import importlib.metadata
import inspect
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLObjectType,
    TypeInfo,
    TypeInfoVisitor,
    Visitor,
    parse,
    validate,
    visit,
)
from pydantic.alias_generators import to_camel

from crewmind_client import AsyncClient, AsyncOpenSession, Client, OpenSession, enums, inputs, operations
from crewmind_client.operation import Operation
from tests.api import ROOT, public_schema

OPERATIONS = [each for each in vars(operations).values() if isinstance(each, Operation)]
INPUTS = {
    "AttachmentInput": inputs.NewAttachment,
    "EventFilter": inputs.EventFilter,
    "FactInput": inputs.NewFact,
    "MemoryFilter": inputs.MemoryFilter,
    "MemoryInput": inputs.NewMemory,
    "PolicyInput": inputs.PolicyChange,
    "RetentionInput": inputs.RetentionRule,
    "SectionLimits": inputs.SectionLimits,
    "SoughtInput": inputs.Sought,
    "SpaceSettingsInput": inputs.SettingsChange,
    "TurnInput": inputs.NewTurn,
}
LEFT_OUT = {
    "Context.memories",  # The client joins the four sections, rather than fetch each memory twice.
    "Erasure.forReview(first)",  # These default to the most that the server allows.
    "Retraction.retracted(first)",
    "Retraction.quarantined(first)",
    "Retraction.restated(first)",
    "Retraction.suspects(first)",
    "Retraction.rechecks(first)",
}


def types_of(kind):
    return {name: each for name, each in public_schema().type_map.items() if isinstance(each, kind) and name[0] != "_"}


def test_every_operation_is_valid():
    assert {
        each.document: errors for each in OPERATIONS if (errors := validate(public_schema(), parse(each.document)))
    } == {}


def test_every_field_and_argument_of_the_schema_is_covered():
    used, info = set(), TypeInfo(public_schema())

    class Fields(Visitor):
        def enter_field(self, node, *ignored):
            field = f"{info.get_parent_type().name}.{node.name.value}"
            used.update([field, *(f"{field}({each.name.value})" for each in node.arguments or ())])

    for operation in OPERATIONS:
        visit(parse(operation.document), TypeInfoVisitor(info, Fields()))
    offered = {
        f"{name}.{field}{suffix}"
        for name, kind in types_of(GraphQLObjectType).items()
        for field, definition in kind.fields.items()
        for suffix in ["", *(f"({argument})" for argument in definition.args)]
    }
    assert offered - used == LEFT_OUT


def test_inputs_and_enumerations_match_the_schema():
    for name, kind in types_of(GraphQLInputObjectType).items():
        if name != "AuditHeadInput":  # The AuditHead that an earlier check returned is passed back.
            assert set(map(to_camel, INPUTS[name].__annotations__)) == set(kind.fields), name
    for name, kind in types_of(GraphQLEnumType).items():
        if name != "Action":
            assert set(get_args(getattr(enums, name))) == set(kind.values), name


@pytest.mark.parametrize(("blocking", "awaiting"), [(Client, AsyncClient), (OpenSession, AsyncOpenSession)])
def test_both_clients_offer_the_same_calls(blocking, awaiting):
    def calls(kind):
        methods = inspect.getmembers(kind, inspect.isfunction)
        return {name: list(inspect.signature(each).parameters) for name, each in methods if name[0] != "_"}

    assert calls(blocking) == calls(awaiting)


def test_the_server_never_asks_a_registry_for_the_client():
    assert [each for each in importlib.metadata.requires("crewmind") if "crewmind" in each] == []


def test_it_installs_and_works_without_the_server(tmp_path, ada, shell):
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "bare" / "bin" / "python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, tmp_path / "bare"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, ROOT / "client"], check=True)
    program = """if True:
        import importlib.metadata, crewmind_client
        crewmind_client.Tools(crewmind_client.Client()).call("add_memory", {"content": "From a bare environment."})
        print(*(each.name for each in importlib.metadata.distributions()))"""
    installed = subprocess.check_output([python, "-c", program], env=shell | {"CREWMIND_KEY": ada.key}, cwd=tmp_path)
    assert ada.memories("content") == [{"content": "From a bare environment."}]
    assert not {b"crewmind", b"neo4j", b"openai", b"mcp", b"numpy"} & set(installed.split())
