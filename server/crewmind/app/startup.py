"""Builds the core, after checking that this process agrees with the database on all that it must."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from crewmind.app.schedule import schedule
from crewmind.auth.authenticator import Authenticator
from crewmind.auth.keyring import Keyring, new_key
from crewmind.auth.throttle import Throttle
from crewmind.core import Core
from crewmind.crews.agents import Crews
from crewmind.kit.clock import Clock
from crewmind.kit.errors import CannotStart
from crewmind.kit.ids import ProcessId, new_id
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.models.loading import Models
from crewmind.ops import identity
from crewmind.ops.stores import connected
from crewmind.runtime.home import Home, read_or_create
from crewmind.runtime.settings import Settings
from crewmind.runtime.telemetry import Telemetry
from crewmind.runtime.traffic import Traffic
from crewmind.runtime.workers import Schedule
from crewmind.store.passage_cache import PassageCache
from crewmind.store.receipts import Receipts
from crewmind.store.writer import Writer
from crewmind_graph import migrations, snapshot
from crewmind_graph.database import Address
from crewmind_graph.migrations import Format


@asynccontextmanager
async def open_core(
    settings: Settings, address: Address, models: Models, clock: Clock | None = None, reembedding: bool = False
) -> AsyncIterator[Core]:
    home, clock = Home(settings.home), clock or Clock()
    async with AsyncExitStack() as stack:
        telemetry = Telemetry(str(settings.otlp_endpoint) if settings.otlp_endpoint else None)
        stack.callback(telemetry.close)
        analyser = Analyser(models.embedder)
        stack.callback(analyser.close)
        cross_encoders = CrossEncoders(settings.nli_model, settings.reranker_model)
        stack.callback(cross_encoders.close)
        llm = None
        if settings.llm_model:
            from crewmind.nlp.models.provider import LanguageModel

            llm = LanguageModel(settings, settings.llm_model)
            stack.push_async_callback(llm.close)

        database = await stack.enter_async_context(connected(address))
        if await snapshot.is_incomplete(database):
            raise CannotStart("A restore into this database was interrupted. Run `crewmind restore` again.")
        stored = await migrations.read_format(database)
        is_first = stored is None
        if stored and not reembedding:
            models.embedder.match_stored(stored.embedding_model)
        keyring, objects = Keyring(identity.audit_key(settings, is_first)), identity.object_store(settings)
        ours = Format(
            version=0,
            embedding_model=models.embedder.name,
            dimensions=models.embedder.dimensions,
            audit_key=keyring.fingerprint,
            object_store=await identity.store_identity(objects, is_first),
        )
        recorded = await migrations.claim_format(database, ours)
        identity.require_same(recorded, keyring, ours.object_store)
        if not reembedding:
            _require_model(recorded, ours)
        await migrations.migrate(database, recorded)

        process, traffic = ProcessId(new_id()), Traffic()
        writer = Writer(database, keyring, clock, telemetry)
        receipts = Receipts(database, traffic, clock, process, telemetry.queued.labels("receipts"))
        core = Core(
            settings,
            clock,
            process,
            database,
            Authenticator(database),
            writer,
            receipts,
            traffic,
            Throttle(settings.rate_limit, telemetry.queued.labels("requests")),
            telemetry,
            keyring,
            objects,
            analyser,
            PassageCache(ours.dimensions),
            cross_encoders,
            models.tokens,
            llm,
        )
        core.services.provide(Schedule, schedule(core.services))
        is_new = not home.admin_key.exists()
        await core.services[Crews].admit_operator(read_or_create(home.admin_key, new_key), is_new)
        await receipts.announce()
        stack.push_async_callback(receipts.close)
        stack.push_async_callback(writer.drain)
        yield core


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
