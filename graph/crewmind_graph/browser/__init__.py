"""What Neo4j Browser is given: a style sheet, a guide of queries, and the address that opens it."""

import json
import re
from importlib.resources import files
from urllib.parse import quote, urlsplit


def guide() -> str:
    """An HTML page, which Browser's `:guide` shows as slides."""
    return files(__package__).joinpath("guide.html").read_text(encoding="utf-8")


def style_sheet() -> str:
    """In GraSS, Browser's dialect of CSS. It has no comments, and selects by label alone."""
    return files(__package__).joinpath("crewmind.grass").read_text(encoding="utf-8")


def style_command() -> str:
    """The style sheet as a command on one line. It is JSON, since Browser splits its start-up commands at `;`."""
    rules = {
        selector: dict(re.findall(r'([\w-]+): "?(.*?)"?;', body))
        for selector, body in re.findall(r"^(\S+) \{ (.*) \}$", style_sheet(), re.MULTILINE)
    }
    return f"style {json.dumps(rules, separators=(',', ':'))}"


def usual_page(uri: str) -> str:
    """Where a Neo4j that others run serves Browser by default."""
    parts = urlsplit(uri)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    return f"https://{host}:7473/browser/" if "+s" in parts.scheme else f"http://{host}:7474/browser/"


def opening(page: str, uri: str, user: str, *, database: str | None = None, command: str | None = None) -> str:
    """Browser's address with the login form filled in, all but the password, and a command in the editor."""
    parts = urlsplit(uri)
    query = {"dbms": f"{parts.scheme}://{user}@{parts.netloc.rpartition('@')[2]}"}
    if database:
        query["db"] = database
    if command:
        query |= {"cmd": "edit", "arg": command}
    pairs = (f"{name}={quote(value, safe=':/@')}" for name, value in query.items())
    return f"{page.partition('?')[0]}?{'&'.join(pairs)}"
