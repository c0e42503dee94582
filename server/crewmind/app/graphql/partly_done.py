"""A refusal says that nothing was stored. So an error that follows a mutation says that the mutation stands."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from graphql import GraphQLField, GraphQLResolveInfo, GraphQLSchema

from crewmind.auth.view import Context
from crewmind.core.errors import CrewmindError, LimitExceeded, Unavailable

PARTLY_DONE = "PARTLY_DONE"


def note_mutations(schema: GraphQLSchema) -> None:
    assert schema.mutation_type
    for field in schema.mutation_type.fields.values():
        field.resolve = _noted(field)


def _noted(field: GraphQLField) -> Callable[..., Any]:
    resolve = field.resolve
    assert resolve

    async def noted(source: object, info: "GraphQLResolveInfo[Context]", /, **arguments: Any) -> Any:
        done = () if arguments.get("dryRun") else (str(info.path.key),)
        try:
            result = await resolve(source, info, **arguments)
        except LimitExceeded as error:
            if error is info.context.view.budget.overrun:  # A resolver counts its result once its service has answered.
                info.context.done += done
            raise
        info.context.done += done
        return result

    return noted


def after_mutations(error: Mapping[str, Any], done: Sequence[str]) -> Mapping[str, Any]:
    """A later mutation that is refused keeps its code, which is true of it."""
    extensions = error["extensions"]
    if not done or extensions["code"] in (Unavailable.code, CrewmindError.code):  # These promise nothing.
        return error
    is_of_a_later_one = "path" in error and error["path"][0] not in done
    codes = {} if is_of_a_later_one else {"code": PARTLY_DONE, "cause": extensions["code"]}
    return {
        **error,
        "message": f"These were done, and stay done: {', '.join(done)}. The request then failed: {error['message']}",
        "extensions": extensions | codes | {"done": done},
    }
