"""The mechanisms that every domain shares: the caller, the write path, receipts, digests, models and objects."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from crewmind.auth.authenticator import Doorkeeper
from crewmind.auth.keyring import Keyring
from crewmind.auth.throttle import Admission
from crewmind.kit.clock import Clock
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.judge import Judge
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.runtime.settings import Settings
from crewmind.runtime.telemetry import Telemetry
from crewmind.runtime.traffic import Traffic
from crewmind.store.objects import ObjectStore
from crewmind.store.passage_cache import Cards
from crewmind.store.receipts import Receipts
from crewmind.store.writer import Writer
from crewmind_graph.database import Database

if TYPE_CHECKING:
    from crewmind.nlp.models.provider import LanguageModel


@dataclass(frozen=True, eq=False)
class Core:
    """Built once at start and passed to every service."""

    settings: Settings
    clock: Clock
    process: str
    database: Database
    doorkeeper: Doorkeeper
    writer: Writer
    receipts: Receipts
    traffic: Traffic
    admission: Admission
    telemetry: Telemetry
    keyring: Keyring
    objects: ObjectStore
    analyser: Analyser
    cards: Cards
    judge: Judge
    tokens: TokenCounter
    llm: "LanguageModel | None"
