"""The command that opens Neo4j Browser."""

import webbrowser
from typing import Annotated

import typer

from crewmind.cli.output import labelled, say
from crewmind.cli.reaching import addresses_of
from crewmind.cli.remote import HomeOption
from crewmind.core.home import Home
from crewmind.core.settings import load_settings
from crewmind_graph.browser import opening, usual_page


def browser(
    home: HomeOption = None,
    page: Annotated[
        str | None, typer.Option(help="Browser's address, if you run Neo4j yourself and it is not on the usual port.")
    ] = None,
    open_it: Annotated[bool, typer.Option("--open/--no-open", help="Open it, or only print its address.")] = True,
) -> None:
    """Open Neo4j Browser on the running server's database, and say how to log in."""
    place = Home(load_settings(home=home).home)
    addresses = addresses_of(place)
    guide, style = f"{addresses.url}/neo4j/guide.html", f"{addresses.url}/neo4j/crewmind.grass"
    uri, user, database = addresses.neo4j_uri, addresses.neo4j_user, addresses.neo4j_database
    if addresses.browser_url:
        # It has one database. Naming it would race with Browser's own listing of databases, and show an error.
        address = opening(page or addresses.browser_url, uri, user, command=f":guide {guide}")
        hints = {
            "Password": f"in {place.neo4j / 'password'}",
            "Guide": "after logging in, run the command that waits in the editor",
        }
    else:
        address = opening(page or usual_page(uri), uri, user, database=database)
        hints = {
            "Password": "the server's CREWMIND_NEO4J_PASSWORD",
            "Database": f"{database} (if Browser opens another, run :use {database})",
            "Guide": guide,
            "Style sheet": f"save {style} and drop it on Browser's window",
        }
    say(labelled({"Neo4j Browser": address, "User": user} | hints))
    say("Browser sees and can change every crew, private spaces included, and the audit log does not record it.")
    if open_it and not webbrowser.open(address):
        say("No web browser could be started here. Open the address yourself.")
