"""Opens all that the services of one process are built from."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing

from crewmind.app.schedule import schedule
from crewmind.auth.authenticator import Authenticator
from crewmind.auth.keyring import Keyring, new_key
from crewmind.auth.throttle import Throttle
from crewmind.core.clock import Clock
from crewmind.core.crew_cache import CrewCaches
from crewmind.core.errors import CannotStart
from crewmind.core.home import Home, read_or_create
from crewmind.core.ids import ProcessId, new_id
from crewmind.core.services import Services
from crewmind.core.settings import Settings
from crewmind.core.telemetry import Telemetry
from crewmind.core.traffic import Traffic
from crewmind.core.workers import Schedule
from crewmind.crews.agents import Crews
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.models.language import Llm, OptionalLlm
from crewmind.nlp.models.loading import Models
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.ops import identity
from crewmind.ops.stores import connected
from crewmind.recall.resident.cache import Residents
from crewmind.store.leasing import LeaseKeeper
from crewmind.store.objects import ObjectStore
from crewmind.store.passage_cache import PassageCache
from crewmind.store.receipts import Receipts
from crewmind.store.writer import Writer
from crewmind_graph import migrations, snapshot
from crewmind_graph.database import Address, Database
from crewmind_graph.migrations import Format


@asynccontextmanager
async def open_services(
    settings: Settings,
    address: Address,
    models: Models,
    clock: Clock | None = None,
    cross_encoders: CrossEncoders | None = None,
    reembedding: bool = False,
) -> AsyncIterator[Services]:
    """`cross_encoders` that are given stay open, so that several servers can share their process."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(connected(address))
        keyring, objects = await _join(settings, database, models.embedder, reembedding)
        telemetry = stack.enter_context(closing(Telemetry(settings.otlp_endpoint)))
        clock, process, traffic = clock or Clock(), new_id(), Traffic()
        budget = int(settings.resident_megabytes * 2**20)
        caches = CrewCaches(budget // 4)
        writer = Writer(database, keyring, clock, telemetry, caches)
        receipts = Receipts(database, traffic, keyring, clock, process, telemetry.queued.labels("receipts"), caches)
        residents = Residents(database, telemetry, models.embedder.dimensions, budget)
        writer.listeners.append(residents.note)
        stack.push_async_callback(residents.close)
        own_encoders = stack.enter_context(closing(CrossEncoders(settings.nli_model, settings.reranker_model)))
        parts = {
            Settings: settings,
            Clock: clock,
            ProcessId: process,
            Database: database,
            Keyring: keyring,
            ObjectStore: objects,
            Telemetry: telemetry,
            Traffic: traffic,
            Writer: writer,
            Receipts: receipts,
            Authenticator: Authenticator(database, caches),
            CrewCaches: caches,
            LeaseKeeper: LeaseKeeper(database, writer, caches, process),
            Throttle: Throttle(settings.rate_limit, telemetry.queued.labels("requests")),
            PassageCache: PassageCache(models.embedder.dimensions),
            Residents: residents,
            TokenCounter: models.tokens,
            Analyser: stack.enter_context(closing(Analyser(models.embedder))),
            CrossEncoders: cross_encoders or own_encoders,
            Llm | None: (llm := _llm(settings, stack)),
            OptionalLlm: OptionalLlm(llm),
        }
        services = Services(parts)
        services.provide(Schedule, schedule(services))

        key_file = Home(settings.home).admin_key
        is_new = not key_file.exists()
        await services[Crews].admit_operator(read_or_create(key_file, new_key), is_new)
        await receipts.announce()
        stack.push_async_callback(receipts.close)
        stack.push_async_callback(writer.drain)
        yield services


async def _join(
    settings: Settings, database: Database, embedder: Embedder, reembedding: bool
) -> tuple[Keyring, ObjectStore]:
    """Checks that this process agrees with the database on all that it must, and migrates that."""
    if await snapshot.is_incomplete(database):
        raise CannotStart("A restore into this database was interrupted. Run `crewmind restore` again.")
    objects = identity.object_store(settings)
    owner = await objects.owner()  # Before the format, since another server's first start writes it after.
    if (stored := await migrations.read_format(database)) is None:
        identity.require_unowned(settings, owner, "If that database is gone, restore its backup, or empty the store.")
    elif not reembedding:
        embedder.match_stored(stored.embedding_model)
    keyring = Keyring(identity.audit_key(settings, is_first=stored is None))
    ours = Format(
        version=0,
        embedding_model=embedder.name,
        dimensions=embedder.dimensions,
        audit_key=keyring.fingerprint,
        object_store=owner or new_id(),
    )
    recorded = await migrations.claim_format(database, ours)
    if not owner and recorded.version == 0:
        await objects.give_to(recorded.object_store)
    identity.require_same(recorded, keyring, await objects.owner())
    if not reembedding:
        _require_model(recorded, ours)
    await migrations.migrate(database, recorded)
    return keyring, objects


def _llm(settings: Settings, stack: AsyncExitStack) -> Llm | None:
    if not settings.llm_model:
        return None
    from crewmind.nlp.models.provider import LanguageModel

    llm = LanguageModel(settings, settings.llm_model)
    stack.push_async_callback(llm.close)
    return llm


def _require_model(recorded: Format, ours: Format) -> None:
    if recorded.reembedding_to:
        raise CannotStart(
            f"A change of embedding model to {recorded.reembedding_to!r} was interrupted. "
            "Run `crewmind reembed` again to finish it."
        )
    if (recorded.embedding_model, recorded.dimensions) != (ours.embedding_model, ours.dimensions):
        raise CannotStart(
            f"The memories were embedded with {recorded.embedding_model!r}, and this server is set to "
            f"{ours.embedding_model!r}. Set CREWMIND_EMBEDDING_MODEL back, or run `crewmind reembed` to change them."
        )
