"""Everything under a base path, through a real nginx with the guide's own settings, and pages on other origins."""

import os
import shutil
import socket
import subprocess
from base64 import b64encode
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from crewmind.core.errors import CannotStart
from crewmind_client import Client
from tests.api import ROOT, Server, contents, doc_page
from tests.app.graphql.test_http import call_tool
from tests.client.test_docs import BLOCK
from tests.console.chromium import graphiql, new_page, settle, sign_in
from tests.servers import COMMAND, environment, eventually

GUIDE = {language: code for _, language, code in BLOCK.findall(doc_page("proxy"))}
NOTE = {"data": b64encode(b"Inside the file.").decode(), "mediaType": "text/plain", "filename": "note.txt"}
ALLOWED = "http://app.example"


@contextmanager
def nginx(folder, location):
    program = shutil.which("nginx", path=f"{ROOT / '.tools/nginx/usr/sbin'}{os.pathsep}{os.environ['PATH']}")
    if not program:
        pytest.skip("There is no nginx. Run scripts/install-nginx.")
    with socket.socket() as reserved:  # It holds the port, so that nothing else can take it before nginx does.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        paths = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} "
            f"http {{ access_log off; {paths} server {{ listen {address} reuseport; {location} }} }}"
        )
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                eventually(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
                yield f"http://{address}"
            finally:
                process.kill()


@pytest.fixture(scope="module")
def behind(start_server):
    with start_server(base_path="/memory/", allowed_origins=[ALLOWED]) as server:
        yield server


@pytest.fixture(scope="module", params=["keeps the prefix", "strips the prefix"])
def proxied(request, behind, tmp_path_factory):
    location = GUIDE["nginx"].replace("http://127.0.0.1:8765", behind.url)
    if request.param == "strips the prefix":
        location = location.replace("/memory {", "/memory/ {").replace(f"{behind.url};", f"{behind.url}/;")
    with nginx(tmp_path_factory.mktemp("nginx"), location) as origin:
        yield Server(f"{origin}/memory", behind.http)


def test_the_api_subscriptions_attachments_and_mcp_work_through_it(ada, proxied, tmp_path):
    agent = ada.on(proxied)
    with Client(proxied.url, ada.key) as client:
        cursor = client.change_cursor()
        id = agent.write("Filed.", attachment=NOTE)
        assert client.download(client.memory(id)) == b"Inside the file."
        changes = client.changes(after=cursor)
        assert next(changes).memory.id == id
        changes.close()
    assert call_tool(agent, "add_memory", content="By MCP.").status_code == 200
    assert contents(agent.memories()) == ["Filed.", "By MCP."]
    assert proxied.http.get(f"{proxied.url}/readyz").json()["ready"]

    shell = environment(key=ada.key, home=tmp_path) | {"no_proxy": "*"}
    shell["PATH"] = f"{COMMAND.parent}{os.pathsep}{shell['PATH']}"
    commands = GUIDE["sh"].replace("https://example.com/memory", proxied.url)
    printed = subprocess.check_output(["sh", "-ec", commands], env=shell, text=True)
    assert "as ada" in printed
    assert printed.endswith('{"alive":true}')


@pytest.mark.parametrize("proxied", ["strips the prefix"], indirect=True)
def test_the_console_works_through_it(browser, ada, proxied):
    id = ada.write("Filed.", attachment=NOTE)
    page, addresses, faults = new_page(browser), [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("response", lambda response: faults.extend([response.url] if response.status >= 400 else []))
    page.on("pageerror", lambda error: faults.append(error))
    sign_in(page, proxied.url, ada.key)
    activity = page.get_by_role("region", name="Recent activity")
    expect(activity).to_contain_text("Live")
    ada.write("Seen live.")
    expect(activity).to_contain_text("Seen live.")
    links = page.get_by_role("navigation", name="Views").get_by_role("link").all()
    assert {link.get_attribute("href").split("/")[1] for link in links} == {"memory"}

    page.goto(f"{proxied.url}/memories/{id}")
    expect(page.get_by_role("main")).to_contain_text("Inside the file.")
    page.goto(f"{proxied.url}/explorer")
    frame = graphiql(page)
    frame.get_by_role("button", name="Recall", exact=True).click()
    frame.get_by_role("button", name="Run operation").click()
    expect(frame.get_by_label("Result Window")).to_contain_text("confidence")
    page.context.close()
    assert faults == []
    assert [each for each in addresses if each.startswith("http") and not each.startswith(proxied.url)] == []


def test_the_console_still_works_without_the_proxy(browser, ada, behind):
    ada.write("Reached directly.")
    sign_in(page := new_page(browser), f"{behind.url}/memories", ada.key)
    settle(page)
    expect(page.get_by_role("main")).to_contain_text("Reached directly.")
    page.context.close()


def may_call(server, origin):
    asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    asked["Access-Control-Request-Headers"] = "authorization,content-type,crewmind-subject,crewmind-run"
    answers = [server.http.options(server.url + path, headers=asked) for path in ("/graphql", "/attachments/a", "/mcp")]
    answers.append(server.http.post(f"{server.url}/graphql", headers={"Origin": origin}))
    return {each.headers.get("access-control-allow-origin") == origin for each in answers}


def may_connect(server, origin):
    address = f"ws{server.url.removeprefix('http')}/graphql"
    try:
        with connect(address, origin=origin, subprotocols=["graphql-transport-ws"], proxy=None, open_timeout=None):
            return True
    except InvalidStatus as refusal:
        return {403: False}[refusal.response.status_code]


def test_only_listed_origins_may_call_or_connect(server, proxied):
    own = proxied.url.removesuffix("/memory")
    origins = [ALLOWED, f"{ALLOWED}:8443", "null", "http://127.0.0.1:1"]
    assert [may_call(proxied, each) for each in origins] == [{True}, {False}, {False}, {False}]
    assert [may_connect(proxied, each) for each in (*origins, own, None)] == [True, False, False, False, True, True]
    assert (may_call(server, ALLOWED), may_connect(server, ALLOWED)) == ({False}, False)
    guide = proxied.http.get(f"{proxied.url}/neo4j/guide.html", headers={"Origin": "http://neo4j.example"})
    assert guide.headers["access-control-allow-origin"] == "*"


def test_a_base_path_that_hides_a_route_is_refused(start_server):
    with pytest.raises(CannotStart, match="base_path cannot be /graph"), start_server(base_path="/graph"):
        pass
