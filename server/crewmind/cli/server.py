"""Commands that open a home themselves. They import the server only when they run, so that the others start fast."""

from pathlib import Path
from typing import Annotated

import typer

from crewmind.cli.remote import HomeOption, JsonOption
from crewmind.core.settings import load_settings

ConfigOption = Annotated[Path | None, typer.Option(help="A YAML file of settings. By default config.yaml in the home.")]


def serve(
    home: HomeOption = None,
    port: Annotated[int | None, typer.Option(help="8765 by default; 0 takes any free port.")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Loopback by default.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Load a small scenario into a crew of its own.")] = False,
    workers: Annotated[int | None, typer.Option(help="How many server processes. One by default.")] = None,
    config: ConfigOption = None,
) -> None:
    """Run the server, with a Neo4j of its own unless CREWMIND_NEO4J_URI names one."""
    settings = load_settings(home=home, port=port, host=host, workers=workers, config=config)
    from crewmind.cli.running import run_server

    run_server(settings, demo)


def reembed(
    model: Annotated[str | None, typer.Option(help="The new model. By default CREWMIND_EMBEDDING_MODEL.")] = None,
    home: HomeOption = None,
    config: ConfigOption = None,
) -> None:
    """Embed every memory again, with another model or the same, while the server is stopped. Run it again to resume."""
    settings = load_settings(home=home, embedding_model=model, config=config)
    from crewmind.cli.running import run_reembedding

    run_reembedding(settings)


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip file to write. It holds keys: keep it safe.")],
    home: HomeOption = None,
    config: ConfigOption = None,
) -> None:
    """Save the graph, the cold store and the keys. A running server keeps answering reads, and its writes wait."""
    from crewmind.cli.upkeep import run_backup

    run_backup(load_settings(home=home, config=config), file)


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="What `crewmind backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard the data that the home holds.")] = False,
    home: HomeOption = None,
    config: ConfigOption = None,
) -> None:
    """Put a backup in place, while the server is stopped. What the home knows to have been erased stays erased."""
    from crewmind.cli.upkeep import run_restore

    run_restore(load_settings(home=home, config=config), file, replace)


def compact(home: HomeOption = None, config: ConfigOption = None) -> None:
    """Copy live data into a fresh store, while the server is stopped, so that erased text is in no file."""
    from crewmind.cli.upkeep import run_compaction

    run_compaction(load_settings(home=home, config=config))


def doctor(home: HomeOption = None, config: ConfigOption = None, json: JsonOption = False) -> None:
    """Check a home, running or not, and say what needs doing. Exits with 1 if something is broken."""
    from crewmind.cli.doctor import run_doctor

    run_doctor(load_settings(home=home, config=config), json)
