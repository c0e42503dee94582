"""Through the official MCP client."""

import asyncio
import json
import shlex
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from crewmind_client import Tools
from tests.api import contents, names
from tests.servers import crewmind

ACCEPT = {"Accept": "application/json, text/event-stream"}
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@asynccontextmanager
async def over_http(url, headers, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as host,
    ):
        yield host


async def use(host, name, **arguments):
    result = await host.call_tool(name, arguments)
    return json.loads(result.content[0].text) | {"is_error": result.is_error}


def settings_for(admin, *arguments):
    done = crewmind("connect", *arguments, url=admin.server.url, key=admin.key)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_host_adds_and_another_finds_it_with_the_printed_settings(admin):
    http = json.loads(settings_for(admin, "editor", "--json"))["http"]
    printed = settings_for(admin, "desktop")
    stdio = json.loads(printed.split("claude_desktop_config.json")[1])["mcpServers"]["crewmind"]
    command = shlex.split(printed.split("# Claude Code\n")[1].splitlines()[0])
    assert command[-3:] == [http["url"], "--header", f"Authorization: Bearer {stdio['env']['CREWMIND_KEY']}"]

    async def main():
        async with over_http(http["url"], http["headers"]) as editor, Client(StdioServerParameters(**stdio)) as desktop:
            added = await use(editor, "add_memory", content="Deploys happen on Tuesdays.")
            assert added["visible_to"] == ["admin", "desktop", "editor"]
            await use(editor, "add_memory", content="I deploy on Fridays.", space="private")
            [found] = (await use(desktop, "search_memory", query="When are deploys?"))["memories"]
            assert (found["id"], found["author"]) == (added["id"], "editor")
            await use(desktop, "add_memory", content="Rollbacks take an hour.")
            assert "Rollbacks take an hour." in (await use(editor, "get_context", query="rollback"))["context"]
            assert (await editor.list_tools()).tools == (await desktop.list_tools()).tools

    asyncio.run(main())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_are_those_of_function_calling_bound_by_the_host(server, connect, ada, mode):
    theirs = ada.write("Lee likes tea.", subject="lee")

    async def main():
        async with over_http(f"{server.url}/mcp", ada.headers, mode) as host:
            listed = [(each.name, each.input_schema) for each in (await host.list_tools()).tools]
            assert listed == [(each["name"], each["input_schema"]) for each in Tools(connect(ada)).anthropic()]
            assert (await use(host, "erase_memory", ids=[theirs]))["is_error"]
        async with over_http(f"{server.url}/mcp?erasure=true", ada.confined("zoë").headers, mode) as host:
            added = await use(host, "add_memory", content="Likes coffee.")
            assert (added["space"], ada.memory(added["id"])["subject"]) == ("private", "zoë")
            assert contents((await use(host, "search_memory", query="tea"))["memories"]) == ["Likes coffee."]
            assert (await use(host, "erase_memory", ids=[theirs]))["error"] == "NOT_FOUND"
            assert (await use(host, "erase_memory", ids=[added["id"]]))["erased"] == 1

    asyncio.run(main())


def test_it_answers_at_once_with_no_redirect_and_no_session(server, ada):
    for path in ("/mcp", "/mcp/"):
        response = server.http.post(
            server.url + path, json=LIST, headers=ada.headers | ACCEPT | {"Host": "memory.example"}
        )
        assert (response.status_code, len(response.json()["result"]["tools"])) == (200, 12)
        assert "mcp-session-id" not in response.headers


def test_a_missing_or_revoked_key_and_a_mistyped_option_are_refused(server, admin, ada):
    def status(path, headers):
        return server.http.post(server.url + path, json=LIST, headers=headers | ACCEPT).status_code

    assert status("/mcp?subject=dana", ada.headers) == 400
    assert status("/mcp", ada.headers | {"Crewmind-Subject": ""}) == 400
    assert status("/mcp", {}) == 401
    admin.call("revokeKeys", agent="ada")
    assert status("/mcp", ada.headers) == 401
    done = crewmind("mcp", input="", url=server.url, key=ada.key)
    assert (done.returncode, done.stdout) == (3, "")


def test_connect_grants_a_team_space_and_a_mistake_leaves_no_agent(admin):
    admin.team("r&d")
    assert crewmind("connect", "lost", "--space", "rnd", url=admin.server.url, key=admin.key).returncode == 4
    http = json.loads(settings_for(admin, "editor", "--space", "r&d", "--subject", "acme", "--json"))["http"]
    assert names(admin.call("agents", "name")) == ["admin", "editor"]

    async def main():
        async with over_http(http["url"], http["headers"]) as host:
            return admin.memory((await use(host, "add_memory", content="A prototype."))["id"])

    memory = asyncio.run(main())
    assert (memory["space"]["name"], memory["subject"]) == ("r&d", "acme")


def test_arguments_are_read_as_hosts_send_them(server, ada):
    parent = ada.write("Deploys fail on Fridays.")
    untidy = {"kind": "procedural", "sources": "wiki:a,b", "derivedFrom": json.dumps([parent]), "toolCallId": "7"}

    async def main():
        async with over_http(f"{server.url}/mcp", {"Authorization": f"Bearer {ada.key}"}) as host:
            return await use(host, "add_memory", content="Deploy on Tuesdays.", **untidy)

    stored = ada.call("memory", "kind sources derivedFrom { id }", id=asyncio.run(main())["id"])
    assert stored == {"kind": "PROCEDURAL", "sources": ["wiki:a,b"], "derivedFrom": [{"id": parent}]}
