"""The console behind a balancer that sends each request to another server process."""

import itertools

from playwright.sync_api import expect

from tests.api import contents
from tests.console.test_actions import ask, press
from tests.servers import Process


def test_the_console_does_not_mind_which_process_answers(visit, server, same_database, tmp_path, admin, ada, bob):
    with Process(tmp_path / "home", **same_database) as process:
        other, page = process.server, visit(ada)
        expect(page.get_by_role("region", name="Recent activity")).to_contain_text("Live")
        turns, to_lose = itertools.cycle([other, server]), []

        def balance(route):
            response = route.fetch(url=f"{next(turns).url}/graphql")
            if to_lose and to_lose[0] in route.request.post_data:
                to_lose.clear()
                route.abort()
            else:
                route.fulfill(response=response)

        page.route("**/graphql", balance)
        bob.on(other).write("The build is green again.", space="shared")
        expect(page.get_by_role("region", name="Recent activity")).to_contain_text("The build is green again.")

        page.get_by_role("link", name="Memories", exact=True).click()
        expect(page.get_by_role("region", name="1 memory")).to_be_visible()
        dialog = ask(page, "Remember", Text="Stand-up is at nine.")
        to_lose.append("mutation Remember")
        press(dialog, "Remember")
        expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
        press(dialog, "Remember")
        expect(page.get_by_role("region", name="Content")).to_contain_text("Stand-up is at nine.")
        assert contents(ada.memories(spaces=["private"])) == ["Stand-up is at nine."]

        page.unroute_all(behavior="wait")
        admin.on(other).call("revokeKeys", agent="ada")
        page.goto("/subjects", wait_until="commit")
        expect(page.get_by_role("heading", name="Sign in to Crewmind")).to_be_visible()
