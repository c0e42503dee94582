"""The mechanisms that every domain shares: the caller, the write path, receipts, digests, models and objects."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_type_hints

from crewmind.auth.authenticator import Authenticator
from crewmind.auth.keyring import Keyring
from crewmind.auth.throttle import Throttle
from crewmind.kit.clock import Clock
from crewmind.kit.ids import ProcessId
from crewmind.kit.services import Services
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.models.language import Llm
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.runtime.settings import Settings
from crewmind.runtime.telemetry import Telemetry
from crewmind.runtime.traffic import Traffic
from crewmind.store.objects import ObjectStore
from crewmind.store.passage_cache import PassageCache
from crewmind.store.receipts import Receipts
from crewmind.store.writer import Writer
from crewmind_graph.database import Database


@dataclass(frozen=True, eq=False)
class Core:
    """Built once at start and passed to every service."""

    settings: Settings
    clock: Clock
    process: ProcessId
    database: Database
    authenticator: Authenticator
    writer: Writer
    receipts: Receipts
    traffic: Traffic
    throttle: Throttle
    telemetry: Telemetry
    keyring: Keyring
    objects: ObjectStore
    analyser: Analyser
    passage_cache: PassageCache
    cross_encoders: CrossEncoders
    tokens: TokenCounter
    llm: Llm | None

    @cached_property
    def services(self) -> Services:
        return Services({kind: getattr(self, name) for name, kind in get_type_hints(Core).items()})
