"""The `crewmind` command."""


def main() -> None:
    # Every process that the server spawns imports this module again, and would hold the commands for nothing.
    from crewmind.cli.commands import run

    run()
