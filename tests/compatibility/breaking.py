"""What would break a program that was written against an earlier schema."""

from graphql import (
    GraphQLInputObjectType,
    GraphQLInterfaceType,
    GraphQLObjectType,
    Undefined,
    find_breaking_changes,
    value_from_ast_untyped,
)


def breaking_changes(old, new):
    """graphql-core's, and changed defaults, which it calls only dangerous and does not look for in input types."""
    found = [change.description for change in find_breaking_changes(old, new)]
    before, after = dict(_defaults(old)), dict(_defaults(new))
    for name in sorted(before.keys() & after.keys()):
        if before[name] is not Undefined and before[name] != after[name]:
            found.append(f"{name} changed its default from {before[name]!r} to {after[name]!r}.")
        elif before[name] is Undefined and after[name] not in (Undefined, None):
            found.append(f"{name} now defaults to {after[name]!r}.")
    return found


def _defaults(schema):
    for kind in schema.type_map.values():
        if isinstance(kind, GraphQLInputObjectType):
            for name, field in kind.fields.items():
                yield f"{kind.name}.{name}", _default(field)
        elif isinstance(kind, GraphQLObjectType | GraphQLInterfaceType):
            for name, field in kind.fields.items():
                for argument, each in field.args.items():
                    yield f"{kind.name}.{name}({argument}:)", _default(each)


def _default(argument):
    written = argument.ast_node and argument.ast_node.default_value
    return value_from_ast_untyped(written) if written else Undefined
