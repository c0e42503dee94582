"""Passes MCP between a host's stdio and the server's /mcp.

It needs no MCP SDK, which takes longer to import than some hosts wait for a list of tools.
"""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from crewmind_client.errors import CrewmindError, Forbidden, Unavailable
from crewmind_client.hooks import capture
from crewmind_client.hooks.hosts.host import Host
from crewmind_client.hooks.repository import subject_of
from crewmind_client.hooks.server import Server, confined
from crewmind_client.hooks.sessions import calling_session

VERSION_IN_META = "io.modelcontextprotocol/protocolVersion"
PARSE_ERROR, INTERNAL_ERROR = -32700, -32603


def relay(host: Host, server: Server, folder: Path) -> None:
    """Confined to the repository that the host works in, so its settings need no key and name no repository."""
    destination = server.destination

    def headers_for(message: dict[str, Any]) -> dict[str, str]:
        subject, parameters = destination.subject or subject_of(folder), message.get("params")
        meta = parameters.get("_meta") if isinstance(parameters, dict) else None
        session = calling_session(destination, subject, host.calling_session(meta or {}))
        if message["method"] == "tools/call" and (capture.turned_off(folder) or capture.is_marked_off(session or "")):
            raise Forbidden("The user has turned capture off here, so nothing is sent to Crewmind.")
        return confined(subject, session)

    pass_on(server, {"space": destination.space}, headers_for)


def pass_on(
    server: Server, options: Mapping[str, str | list[str]], headers_for: Callable[[dict[str, Any]], dict[str, str]]
) -> None:
    """Until the host closes standard input. `options` go in the endpoint's URL."""
    path = f"/mcp?{urlencode(options, doseq=True)}"
    agreed: dict[str, str] = {}
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            message = json.loads(line)
        except ValueError:
            _write(_error(PARSE_ERROR, "The line is not JSON."))
            continue
        if not (isinstance(message, dict) and "method" in message and "id" in message):
            continue  # The server keeps no session, so a notification has nothing to act on.
        try:
            answer = _forward(server, path, message, agreed | headers_for(message))
        except CrewmindError as error:
            answer = _error(INTERNAL_ERROR, str(error))
        if message["method"] == "initialize" and "result" in answer:
            agreed["MCP-Protocol-Version"] = answer["result"]["protocolVersion"]
        _write(answer | {"id": message["id"]})


def _forward(server: Server, path: str, message: dict[str, Any], given: dict[str, str]) -> dict[str, Any]:
    headers = {"Accept": "application/json, text/event-stream", **given, **_routing(message)}
    body = server.post(path, json.dumps(message).encode(), headers)
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError) as error:
        raise Unavailable(f"{server.destination.address()} answered, and not as Crewmind.") from error


def _routing(message: dict[str, Any]) -> dict[str, str]:
    """Where a request carries its protocol's version, HTTP repeats that, the method and the tool in headers."""
    match message:
        case {"method": str(method), "params": {"_meta": dict(meta)} as parameters} if VERSION_IN_META in meta:
            named = {"Mcp-Name": str(parameters["name"])} if "name" in parameters else {}
            return {"MCP-Protocol-Version": str(meta[VERSION_IN_META]), "Mcp-Method": method, **named}
    return {}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}


def _write(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)
