"""What can go wrong, in the terms that callers see.

CrewmindError
├── Unauthenticated   no key, or one that no longer works
├── Forbidden         the caller can see the thing but may not do this to it
├── NotFound          it does not exist, or the caller may not read it
├── InvalidInput
├── Conflict          it clashes with what is already stored
├── LimitExceeded
├── Unavailable       a store or a model cannot be reached; a retry may work
│   └── UnusableAnswer   a provider's model refused, or did not answer in the form asked for
└── CannotStart       the operator must change something before the server can run
    └── HomeInUse
"""


class CrewmindError(Exception):
    code = "INTERNAL"


class Unauthenticated(CrewmindError):
    code = "UNAUTHENTICATED"


class Forbidden(CrewmindError):
    code = "FORBIDDEN"


class NotFound(CrewmindError):
    code = "NOT_FOUND"

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was not found.")


class InvalidInput(CrewmindError):
    code = "INVALID_INPUT"


class Conflict(CrewmindError):
    code = "CONFLICT"


class LimitExceeded(CrewmindError):
    code = "LIMIT_EXCEEDED"


class Unavailable(CrewmindError):
    code = "UNAVAILABLE"


class UnusableAnswer(Unavailable):
    pass


class CannotStart(CrewmindError):
    pass


class HomeInUse(CannotStart):
    pass
