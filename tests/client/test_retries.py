"""A real server behind a network that fails."""

import socket
import socketserver
import threading
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from crewmind_client import Client, TimedOut, Unavailable


class Lossy(httpx.HTTPTransport):
    """Loses the next answers, after the server has acted."""

    to_lose = sent = 0

    def handle_request(self, request):
        self.sent += 1
        response = super().handle_request(request)
        if self.to_lose:
            self.to_lose -= 1
            response.read()
            raise httpx.ReadError("Connection reset.")
        return response


@pytest.fixture
def lossy(server, admin):
    network = Lossy()
    with Client(server.url, admin.key, retries=1, http=httpx.Client(transport=network)) as client:
        yield client, network


def test_a_write_whose_answer_is_lost_happens_once(lossy):
    client, network = lossy

    def losing(call, *arguments):
        network.to_lose, before = 1, network.sent
        result = call(*arguments)
        assert network.sent == before + 2
        return result

    second = losing(client.revise, losing(client.remember, "One."), "Two.")
    losing(client.observe, ["I prefer window seats."])
    losing(client.promote, second)
    losing(client.retract, second, "Wrong.")
    losing(client.start_session)
    assert client.as_agent(losing(client.create_agent, "eve").key).viewer().name == "eve"
    assert client.count({"statuses": ["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]}).total_count == 4
    assert [len(list(each())) for each in (client.sessions, client.promotions, client.retractions)] == [1, 1, 1]


def test_a_change_whose_answer_is_lost_answers_as_the_first_time(lossy, admin, ada, bob, cyd):
    client, network = lossy

    def losing(call, *arguments, **options):
        network.to_lose = 1
        return call(*arguments, **options)

    rumour = ada.write("The lift is broken.", space="shared")
    child = ada.write("Take the stairs.", space="shared", derivedFrom=[rumour])
    bob.memory(rumour)
    wrong, unsure = (bob.write(text, space="shared") for text in ("Call the engineer.", "Move the meeting."))
    retraction = ada.retract(rumour)["id"]
    assert losing(client.release, retraction, child)[0].status == "ACTIVE"
    assert losing(client.answer_recheck, wrong, False, correction="Call nobody.").version == 2
    assert losing(client.quarantine_suspects, retraction).suspect_count == 0
    assert bob.status(unsure) == "QUARANTINED"
    assert losing(client.undo_retraction, retraction).undone_at
    assert losing(client.correct_profile, child, "stairs", "ramp").content == "Take the ramp."

    admin.set_policy(requireReview=True)
    good, bad = (cyd.promote(cyd.write(text))["id"] for text in ("Lunch is at one.", "Parking is free."))
    assert losing(client.approve_promotion, good).status == "ACCEPTED"
    assert losing(client.reject_promotion, bad).status == "REJECTED"
    assert losing(client.revoke_keys, "cyd", cyd.call("viewer", "keys { id }")["keys"][0]["id"]) == 1

    note, _ = (admin.write(text, subject="kim") for text in ("Kim pays late.", "Kim likes figs."))
    assert losing(client.forget, note).erased_ids == [note]
    assert losing(client.erase_subject, "kim").erased_count == 1
    assert len(admin.call("events", "nodes { at }", filter={"actions": ["ERASURE_MADE"]})["nodes"]) == 2


def test_retries_run_out_and_what_has_no_key_is_not_sent_twice(lossy):
    client, network = lossy
    memory = client.remember("One.")
    for attempt, expected in ((client.viewer, 2), (lambda: client.archive(memory), 1)):
        network.to_lose, before = 5, network.sent
        with pytest.raises(Unavailable, match="Connection reset"):
            attempt()
        assert network.sent - before == expected


def test_a_server_that_is_silent_absent_or_something_else_is_named(model):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with Client(url, "key", timeout=0.05, retries=0) as client, pytest.raises(TimedOut, match=r"0\.05 seconds"):
            client.viewer()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with Client(url, "key", retries=0) as client, pytest.raises(Unavailable, match=url):
            client.viewer()
    model.script = lambda request: 502
    with Client(model.url, "key", retries=0) as client, pytest.raises(Unavailable, match="HTTP 502"):
        client.viewer()


@contextmanager
def relay(url):
    """Yields its own address, and a function that cuts every connection through it."""
    sockets = []

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def handle(near, *ignored):
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as far:
            sockets.append(near)
            back = threading.Thread(target=pump, args=[far, near])
            back.start()
            pump(near, far)
            back.join()

    def cut():
        while sockets:
            with suppress(OSError):
                sockets.pop().shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", cut
        finally:
            server.shutdown()
            cut()


def test_a_subscription_resumes_where_it_was_cut(server, ada):
    with relay(server.url) as (url, cut), Client(url, ada.key) as client:
        cursor, seen = client.change_cursor(), []
        with closing(client.changes(after=cursor)) as changes:
            for n in range(3):
                ada.write(f"Change {n}")
                seen.append(next(changes).memory.content)
                cut()
    assert seen == ["Change 0", "Change 1", "Change 2"]
