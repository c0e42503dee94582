"""Runs a home: its lock, its Neo4j, its models, and the signals that stop them."""

import asyncio
import errno
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace

import uvloop

from crewmind.app import web
from crewmind.app.processes import shared_metrics, siblings, tune_collector
from crewmind.app.startup import open_services
from crewmind.cli.demo import demo_instructions
from crewmind.cli.output import labelled, progress, say
from crewmind.core.errors import CannotStart
from crewmind.core.home import Addresses, Home
from crewmind.core.logs import configure_logs
from crewmind.core.settings import Settings
from crewmind.nlp.models.loading import Models, begin_loading
from crewmind.ops.compaction import compacting_in_time
from crewmind.ops.reembedding import Reembedding
from crewmind.ops.stores import external_address, finish_swap, managed
from crewmind_graph.database import Address
from crewmind_graph.gate import Gate
from crewmind_graph.local.files import write_private
from crewmind_graph.local.server import LocalNeo4j

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Opened:
    address: Address
    models: Models
    local: LocalNeo4j | None


def run_server(settings: Settings, demo: bool) -> None:
    home = Home(settings.home)
    with suppress(KeyboardInterrupt), held(settings), shared_metrics(settings):
        _listen(settings).close()  # Only to fail early: nothing should wait in its backlog through a long start.
        with opened(settings) as parts, _listen(settings) as listener:
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
            url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            browser = parts.local.browser_url if parts.local else None
            addresses = Addresses(
                url=url,
                neo4j_uri=parts.address.uri,
                neo4j_user=parts.address.user,
                neo4j_database=parts.address.database,
                browser_url=browser,
            )

            async def started() -> None:
                tune_collector()
                write_private(home.addresses, addresses.as_json())
                instructions = await asyncio.to_thread(demo_instructions, home, url) if demo else None
                say(_banner(home, addresses) + (f"\n{instructions}" if instructions else ""))

            async def main() -> None:
                async with open_services(settings, parts.address, parts.models) as services:
                    stop = asyncio.Event()
                    for each in SIGNALS:
                        asyncio.get_running_loop().add_signal_handler(each, stop.set)
                    async with siblings(settings, parts.address, listener, stop):
                        await web.serve(services, listener, started, stop)

            with compacting_in_time(settings, parts.local) if parts.local else nullcontext():
                uvloop.run(main())


def run_reembedding(settings: Settings) -> None:
    async def main(parts: Opened) -> None:
        async with open_services(settings, parts.address, parts.models, reembedding=True) as services:
            with progress("Embedding") as advance:
                await services[Reembedding].reembed(advance)

    try:
        with held(settings), opened(settings) as parts:
            asyncio.run(main(parts))
    except KeyboardInterrupt:
        raise CannotStart("Interrupted. Run the same command again to go on from here.") from None
    name = settings.embedding_model
    say(f"The memories are now embedded with {name}.")
    say(f"Serve them with CREWMIND_EMBEDDING_MODEL={name}.")


@contextmanager
def held(settings: Settings) -> Iterator[None]:
    """Takes the home, and makes every signal that ends a process unwind it as Ctrl-C does."""
    configure_logs(settings.log_level)
    for each in SIGNALS:
        signal.signal(each, signal.default_int_handler)
    with Home(settings.home).held():
        finish_swap(Home(settings.home))
        yield


@contextmanager
def opened(settings: Settings) -> Iterator[Opened]:
    """The database and the models. The caller holds the home."""
    load_models = begin_loading(settings)
    if address := external_address(settings):
        yield Opened(address, load_models(), None)
        return
    local = managed(settings)
    say("Starting Neo4j")
    with ExitStack() as stack:
        stack.enter_context(local)
        models = load_models()  # While Neo4j starts.
        local.wait_until_ready()
        stack.callback(_ignore_signals)
        yield Opened(replace(local.address, gate=Gate(settings.home)), models, local)


def _ignore_signals() -> None:
    """A second Ctrl-C must not leave Neo4j half stopped."""
    for each in SIGNALS:
        signal.signal(each, signal.SIG_IGN)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise CannotStart(f"Port {settings.port} on {settings.host} {cause}. Choose another with --port.") from error


def _banner(home: Home, addresses: Addresses) -> str:
    lines = {"Console": addresses.url, "GraphQL": f"{addresses.url}/graphql", "Operator's key": home.admin_key}
    if addresses.browser_url:
        lines["Neo4j Browser"] = addresses.browser_url
        lines["Browser login"] = f"user neo4j, password in {home.neo4j / 'password'}; or run `crewmind browser`"
    else:
        lines["Neo4j"] = addresses.neo4j_uri
    return "\nCrewmind is ready. Ctrl-C stops it.\n" + labelled(lines)
