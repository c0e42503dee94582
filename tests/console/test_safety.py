"""The console shows a key what it may see, as text, and nothing else."""

import base64

import pytest
from playwright.sync_api import expect

from tests.console.chromium import graphiql, settle
from tests.servers import eventually

MARKUP = '<img src="/nothing" onerror="document.title = 1"><script>document.title = 1</script><b>bold</b>'


def test_signing_in_refuses_a_wrong_key_and_keeps_the_address(visit, ada):
    page = visit(None, f"/memories/{ada.write('The spare key is under the mat.')}")
    page.get_by_label("Key").fill("cm_wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("key")
    page.get_by_label("Key").fill(ada.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Content")).to_contain_text("under the mat")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert ada.key not in page.evaluate("() => JSON.stringify([sessionStorage, localStorage, document.cookie])")


def test_a_revoked_key_is_signed_out(visit, admin, ada):
    page = visit(ada, "/sessions")
    admin.call("revokeKeys", agent="ada")
    page.get_by_role("link", name="Memories").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_member_sees_none_of_anothers_private_text(visit, ada, bob):
    session, [secret] = ada.converse(["The vault code is zebrafish."], subject="kim")
    copy = ada.promote(secret, content="The vault has a code.")["memory"]["id"]
    addresses = [
        *("/", "/memories?status=ALL", "/sessions", "/graph", "/review/decided"),
        *("/memories?q=vault+code", "/recall?q=vault+code&subject=kim&effort=LOW", "/subjects/about?name=kim"),
        *(f"/{view}/{id}" for view in ("memories", "graph", "audit/memories") for id in (secret, copy)),
        *(f"/graph/{copy}/neighbourhood", f"/sessions/{session}"),
    ]

    def received(agent, addresses):
        page, answers = visit(agent, "/admin"), []

        def keep(route):
            response = route.fetch()
            answers.append(response.text())
            route.fulfill(response=response)

        page.route("**/graphql", keep)
        for address in addresses:
            page.goto(address)
            settle(page)
            answers.append(page.content())
        return "".join(answers)

    assert "zebrafish" in received(ada, [f"/graph/{copy}"])
    seen = received(bob, addresses)
    assert "The vault has a code." in seen
    assert "Hidden · ada" in seen
    assert "zebrafish" not in seen


def test_an_auditor_sees_private_text_only_by_asking_and_it_is_logged(visit, ada, auditor):
    page = visit(auditor, f"/audit/memories/{ada.write('The vault code is zebrafish.')}")
    expect(page.get_by_role("main")).not_to_contain_text("zebrafish")
    page.get_by_role("button", name="Show private text").click()
    expect(page.get_by_role("main")).to_contain_text("zebrafish")
    shown = auditor.call("events", "nodes { agent { name } }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})
    assert shown["nodes"] == [{"agent": {"name": "auditor"}}]


@pytest.mark.parametrize(
    ("role", "actions"),
    [
        ("READER", set()),
        ("MEMBER", {"Report outcome"}),
        ("CURATOR", {"Report outcome", "Revise", "Pin", "Archive", "Retract", "Erase"}),
    ],
)
def test_a_memory_offers_the_actions_that_the_role_allows(visit, admin, ada, role, actions):
    page = visit(admin.add_agent("eve", role), f"/memories/{ada.write('Lunch is at one.', space='shared')}")
    assert set(page.get_by_role("main").get_by_role("button").all_inner_texts()) == actions


def test_markup_stays_text(visit, ada):
    file = {"data": base64.b64encode(MARKUP.encode()).decode(), "mediaType": "text/html", "filename": "page.html"}
    id = ada.write(MARKUP, subject=MARKUP, tags=[MARKUP], sources=["javascript:alert(1)"], attachment=file)
    page = visit(ada)
    for address in ("/", "/memories", f"/memories/{id}", f"/graph/{id}", "/subjects", "/recall?q=bold&effort=LOW"):
        page.goto(address)
        settle(page)
        expect(page.get_by_role("main"), address).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script, b, [href^=javascript])").count() == 0, address


def test_the_policy_allows_no_inline_code_and_no_other_host(server):
    policy = server.http.get(f"{server.url}/").headers["content-security-policy"]
    directives = {name: set(sources) for name, *sources in map(str.split, policy.split(";"))}
    assert directives["default-src"] == directives["frame-ancestors"] == directives["form-action"] == {"'none'"}
    assert directives["script-src"] == directives["style-src"] == directives["connect-src"] == {"'self'"}
    assert set().union(*directives.values()) == {"'none'", "'self'", "blob:", "data:"}


def test_signing_out_leaves_nothing_of_graphiql(visit, ada, bob):
    page = visit(ada, "/explorer")
    frame = graphiql(page)
    frame.locator(".monaco-editor").first.click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text('query Zebrafish { tokenCount(text: "zebrafish") }')
    frame.get_by_role("button", name="Run operation").click()
    expect(frame.get_by_label("Result Window")).to_contain_text("tokenCount")
    page.keyboard.press("ControlOrMeta+S")
    expect(frame.get_by_role("button", name="Collections")).to_have_count(0)  # They would outlast the key.
    stored = "() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }])"
    eventually(lambda: "zebrafish" in page.evaluate(stored))
    frame.locator(".monaco-editor").first.click()
    page.keyboard.type(" ")  # GraphiQL saves a moment after each edit.
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Key").fill(bob.key)
    page.keyboard.press("Enter")
    expect(frame.get_by_role("button", name="ReviewQueue", exact=True)).to_be_visible()
    assert "zebrafish" not in (page.evaluate(stored) + frame.locator("body").inner_text()).lower()
