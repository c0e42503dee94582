"""Refuses a document that would cost too much, in time that is linear in its length."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, cast

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    InlineFragmentNode,
    ListValueNode,
    ObjectValueNode,
    OperationDefinitionNode,
    SelectionSetNode,
    ValueNode,
    VariableNode,
)

from crewmind.core import limits
from crewmind.core.errors import LimitExceeded


class _Cost(NamedTuple):
    depth: int
    fields: int
    own: Counter[str]
    """How often each name is asked for at this level, fragments spread."""
    variables: Counter[str]
    """How often each is used, at this level and below."""


def check_cost(document: DocumentNode) -> Counter[str]:
    """Returns how often each variable is used, in the operation that uses it most."""
    fragments = {each.name.value: each for each in document.definitions if isinstance(each, FragmentDefinitionNode)}
    known: dict[str, _Cost] = {}

    def of_fragment(name: str) -> _Cost:
        if name not in known:
            known[name] = _Cost(0, 0, Counter(), Counter())  # Validation reports a cycle or an unknown name.
            if name in fragments:
                known[name] = of(fragments[name].selection_set)
        return known[name]

    def of(selections: SelectionSetNode | None) -> _Cost:
        depth, fields, own, variables = 0, 0, Counter[str](), Counter[str]()
        for node in selections.selections if selections else ():
            if isinstance(node, FieldNode):
                below = of(node.selection_set)
                used = below.variables + Counter(
                    name for each in node.arguments or () for name in _variables(each.value)
                )
                part = _Cost(below.depth + 1, below.fields + 1, Counter([(node.alias or node.name).value]), used)
            elif isinstance(node, InlineFragmentNode):
                part = of(node.selection_set)
            else:
                part = of_fragment(cast("FragmentSpreadNode", node).name.value)
            depth, fields = max(depth, part.depth), fields + part.fields
            own.update(part.own)
            variables.update(part.variables)
            _at_most(fields, limits.QUERY_FIELDS, "fields, with its fragments spread")
        _at_most(depth, limits.QUERY_DEPTH, "levels")
        # Validation compares every two selections of one name.
        _at_most(max(own.values(), default=0), limits.QUERY_REPEATS, "selections of one field in one place")
        return _Cost(depth, fields, own, variables)

    _at_most(len(document.definitions), limits.QUERY_DEFINITIONS, "operations and fragments")
    for name in fragments:
        of_fragment(name)
    uses = Counter[str]()
    for operation in document.definitions:
        if isinstance(operation, OperationDefinitionNode):
            cost = of(operation.selection_set)
            _at_most(len(cost.own), limits.QUERY_ROOTS, "top-level fields")
            uses |= cost.variables
    return uses


def _variables(value: ValueNode) -> Iterator[str]:
    if isinstance(value, VariableNode):
        yield value.name.value
    elif isinstance(value, ListValueNode):
        for item in value.values:
            yield from _variables(item)
    elif isinstance(value, ObjectValueNode):
        for field in value.fields:
            yield from _variables(field.value)


def _at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitExceeded(f"The query has more than {limit:,} {what}.", limit=limit)
