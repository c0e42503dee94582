"""An auditor's six questions."""

import pytest

from tests.api import ids, names, refused
from tests.exports import export

LATER = "9000-01-01T00:00:00Z"
COVERAGE = "coverage { agedOutUntil mayBeMissing notes }"
QUESTIONS = {
    "knownTo": ("content", {"agent": "ada", "at": LATER}),
    "sourceImpact": ("content", {"source": "mail:1"}),
    "subjectReads": ("memory { content }", {"subject": "kim"}),
    "weakBeliefs": ("memory { content }", {}),
    "beliefChanges": ("memory { content }", {}),
    "activity": ("memories { content }", {"agent": "ada"}),
}


def ask(agent, question, selection, /, **arguments):
    """All of the answer, two at a time."""
    nodes, after = [], None
    while True:
        wanted = f"nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}"
        page = agent.call(question, wanted, first=2, after=after, **arguments)
        nodes += page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return nodes
        after = page["pageInfo"]["endCursor"]


def statuses(auditor, agent, at, **arguments):
    return [
        (each["id"], each["status"]) for each in ask(auditor, "knownTo", "id status", agent=agent, at=at, **arguments)
    ]


def test_an_agent_knew_what_it_had_written_or_been_given_with_the_status_of_that_time(ada, bob, auditor, clock):
    price, unread, gone = (
        ada.write(text, space="shared") for text in ("Hinges cost 4.", "Doors are oak.", "Kim left.")
    )
    nothing_yet = clock.stamp()
    for id in (price, gone):
        bob.memory(id)
    note = bob.write("Order ten hinges.", derivedFrom=[price])
    bob.memory(note)
    before = clock.stamp()
    retraction = ada.retract(price)["id"]
    during = clock.stamp()
    ada.call("undoRetraction", "id", id=retraction)
    ada.revise(price, "Hinges cost 5.")
    ada.forget(gone)
    bob.memory(unread)

    assert statuses(auditor, "bob", nothing_yet) == []
    assert statuses(auditor, "bob", before) == [(note, "ACTIVE"), (gone, "ACTIVE"), (price, "ACTIVE")]
    assert statuses(auditor, "bob", during) == [(note, "QUARANTINED"), (gone, "ACTIVE"), (price, "RETRACTED")]
    assert statuses(auditor, "bob", LATER) == [
        (unread, "ACTIVE"),
        (note, "ACTIVE"),
        (gone, None),
        (price, "SUPERSEDED"),
    ]
    assert ask(auditor, "knownTo", "content currentStatus", agent="bob", at=before)[1:] == [
        {"content": None, "currentStatus": None},
        {"content": "Hinges cost 4.", "currentStatus": "SUPERSEDED"},
    ]


def test_what_one_read_gave_is_paged_whole(ada, bob, auditor):
    memories = ids(ada.remember_all([{"content": f"Crate {number}.", "space": "shared"} for number in range(5)], "id"))
    bob.in_run("monday").memories("id")
    for run in (None, "monday"):
        assert sorted(id for id, _ in statuses(auditor, "bob", LATER, run=run)) == sorted(memories)


def test_a_run_or_a_session_knew_only_its_own(ada, bob, auditor):
    first, second = ada.write("Hinges cost 4.", space="shared"), ada.write("Doors are oak.", space="shared")
    bob.in_run("monday").memory(first)
    note = bob.in_run("monday").write("Order hinges.")
    bob.in_run("tuesday").memory(second)
    session, turns = bob.converse(["Hello."])
    assert [id for id, _ in statuses(auditor, "bob", LATER, run="monday")] == [note, first]
    assert [id for id, _ in statuses(auditor, "bob", LATER, run=session)] == turns
    assert statuses(auditor, "bob", LATER, run="never") == []


def test_imported_memories_keep_their_past_and_say_that_reads_are_missing(ada, admin, new_crew, clock):
    id, before = ada.write("Hinges cost 4.", space="shared"), clock.stamp()
    ada.retract(id)
    after, other = clock.stamp(), new_crew()
    other.call("importRecords", "__typename", lines=export(admin, wholeCrew=True))
    assert [status for at in (before, after) for _, status in statuses(other, "ada", at)] == ["ACTIVE", "RETRACTED"]
    assert "imported" in other.call("knownTo", COVERAGE, agent="ada", at=after)["coverage"]["notes"][-1]


def test_a_source_or_its_site_reaches_all_that_rests_on_it_and_who_read_that(ada, bob, cyd, auditor, new_crew):
    original, copy = ada.share("Hinges cost 4.", sources=["https://Example.com/prices?utm_source=x"])
    cyd.memory(copy)
    note = bob.write("Order ten.", derivedFrom=[copy])
    pages = [ada.write("A page.", sources=[page]) for page in ("http://docs.example.com:81/a", "www.example.com/b")]
    for other in ("https://notexample.com/", "https://example.com.other.test/", "https://other.test/example.com"):
        ada.write("Elsewhere.", sources=[other])

    found = ask(auditor, "sourceImpact", "id readers { agent { name } }", source="https://example.com/prices#top")
    assert {each["id"]: names(reader["agent"] for reader in each["readers"]) for each in found} == {
        note: [],
        copy: ["cyd"],
        original: [],
    }
    whole = [*reversed(pages), note, copy, original]
    assert ids(ask(auditor, "sourceImpact", "id", source="Example.com")) == whole
    assert ids(ask(auditor, "sourceImpact", "id", source="https://www.example.com/x", wholeSite=True)) == whole
    assert ask(new_crew(), "sourceImpact", "id", source="example.com") == []
    assert bob.status(note) == "ACTIVE"
    with refused("INVALID_INPUT", "no site"):
        auditor.call("sourceImpact", "nodes { id }", source="the handbook", wholeSite=True)


def test_a_subjects_readers_are_those_of_the_period_and_say_what_has_aged_out(admin, ada, bob, cyd, clock):
    kim, other = (ada.write("Likes tea.", space="shared", subject=subject) for subject in ("kim", "lee"))

    def readers(**period):
        page = admin.call(
            "subjectReads", f"nodes {{ agent {{ name }} firstAt times }} {COVERAGE}", subject="kim", **period
        )
        found = {each["agent"]["name"]: (bool(each["firstAt"]), each["times"]) for each in page["nodes"]}
        found.pop("admin", None)  # Asking is reading.
        return found, page["coverage"]["agedOutUntil"] is not None

    for agent in (bob, cyd):
        agent.memory(kim)
    period = {"since": clock.stamp()}
    for agent, id in ((bob, kim), (bob, kim), (cyd, other), (ada, kim)):
        agent.memory(id)
    period["until"] = clock.stamp()
    for agent in (bob, cyd):
        agent.memory(kim)
    assert readers(**period) == ({"bob": (True, 2), "ada": (True, 1)}, False)
    everyone = ask(admin, "subjectReads", "agent { name }", subject="kim")
    assert names(each["agent"] for each in everyone) == ["ada", "admin", "bob", "cyd"]
    clock.advance(days=31)
    admin.work("SWEEP")
    assert readers(**period) == ({"bob": (False, None), "ada": (True, 1)}, True)
    assert readers() == ({"bob": (True, 4), "cyd": (True, 2), "ada": (True, 1)}, False)
    assert "aged out" in admin.call("activity", COVERAGE, agent="bob")["coverage"]["notes"][0]
    assert admin.call("activity", COVERAGE, agent="bob", since=clock.stamp())["coverage"]["agedOutUntil"] is None


def test_an_answer_says_that_a_process_died_with_receipts(ada, auditor, graph, clock):
    graph.run(
        "CREATE (:Process {id: 'lost', flushed: 0, seenAt: datetime('2020-01-01T00:00Z'), servedUntil: datetime($at)})",
        at=clock.stamp(),
    )
    try:
        for question, (_, arguments) in QUESTIONS.items():
            assert auditor.call(question, COVERAGE, **arguments)["coverage"]["mayBeMissing"], question
    finally:
        graph.run("MATCH (p:Process {id: 'lost'}) DELETE p")


def test_weak_beliefs_come_most_read_first(admin, ada, bob, cyd, auditor):
    admin.call("updateAgent", "id", agent="cyd", trust=0.2)
    bare = ada.write("The lift is slow.", space="shared")
    original, single = ada.share("Hinges cost 4.", sources=["mail:1"])
    ada.write("Hinges are brass and cheap.", space="shared", sources=["mail:2"], derivedFrom=[original])
    doubtful = cyd.write("Doors are oak.", space="shared", sources=["mail:3", "mail:4"])
    repeated = bob.write("Buy oil for oak.", space="shared", derivedFrom=[doubtful])
    ada.write("A private guess.")
    ada.converse(["A turn."], space="shared")
    ada.retract(ada.write("The moon is cheese.", space="shared"))
    for id in (single, single, single, bare, doubtful):
        bob.memory(id)
    for _ in range(2):
        found = ask(auditor, "weakBeliefs", "memory { id } reads weaknesses outsideSources trust")
        assert [(each["memory"]["id"], *list(each.values())[1:]) for each in found] == [
            (single, 3, ["ONE_SOURCE"], 1, 1),
            (doubtful, 1, ["LOW_TRUST"], 2, 0.2),
            (bare, 1, ["NO_SOURCE"], 0, 1),
            (repeated, 0, ["LOW_TRUST"], 2, 0.2),
        ]
    for arguments, expected in (
        ({"weaknesses": ["NO_SOURCE"]}, [bare]),
        ({"weaknesses": ["LOW_TRUST"]}, [doubtful, repeated]),
        ({"trustBelow": 0.1}, [single, bare]),
    ):
        assert [each["memory"]["id"] for each in ask(auditor, "weakBeliefs", "memory { id }", **arguments)] == expected


def test_changes_are_the_difference_between_two_times(ada, curator, auditor, clock):
    texts = ("The lift is slow.", "Hinges cost 4.", "Doors are oak.", "Kim has left.", "Paint is blue.")
    _, revised, retracted, erased, undone = (ada.write(text, space="shared") for text in texts)
    since = clock.stamp()
    new = ada.revise(revised, "Hinges cost 5.")["id"]
    curator.retract(retracted)
    ada.forget(erased)
    ada.call("undoRetraction", "id", id=ada.retract(undone)["id"])
    ada.retract(passing := ada.write("The moon is cheese.", space="shared"))
    ada.write("A private guess.")
    ada.converse(["A turn."], space="shared")
    until = clock.stamp()
    ada.retract(new)
    found = ask(auditor, "beliefChanges", "before after event { memoryId agent { name } }", since=since, until=until)
    assert len(found) == 5
    assert {
        each["event"]["memoryId"]: (each["before"], each["after"], each["event"]["agent"]["name"]) for each in found
    } == {
        new: (None, "ACTIVE", "ada"),
        revised: ("ACTIVE", "SUPERSEDED", "ada"),
        retracted: ("ACTIVE", "RETRACTED", "curator"),
        erased: ("ACTIVE", None, "ada"),
        passing: (None, "RETRACTED", "ada"),
    }
    with refused("INVALID_INPUT", "until is earlier than since"):
        auditor.call("beliefChanges", "nodes { before }", since=until, until=since)


def test_activity_has_events_their_targets_and_reads_in_order(admin, ada, auditor, clock):
    id = ada.write("Hinges cost 4.", space="shared")
    admin.write("Before.")
    since = clock.stamp()
    admin.call("updateAgent", "id", agent="ada", trust=0.5)
    admin.memory(id)
    written = ids(admin.remember_all(["One.", "Two.", "Three."], "id"))
    admin.memory(written[0])
    until = clock.stamp()
    admin.memory(id)
    selection = "event { action targetAgent { name } } read { via } memories { id }"
    found = ask(auditor, "activity", selection, agent="admin", since=since, until=until)
    assert [(each["event"] or each["read"], ids(each["memories"])) for each in reversed(found)] == [
        ({"action": "AGENT_CHANGED", "targetAgent": {"name": "ada"}}, []),
        ({"via": "FETCH"}, [id]),
        *(({"action": "MEMORY_WRITTEN", "targetAgent": None}, [each]) for each in written),
        ({"via": "FETCH"}, written[:1]),
    ]


@pytest.mark.parametrize("question", QUESTIONS)
def test_only_auditors_ask_and_private_text_is_shown_only_on_a_logged_request(admin, ada, curator, auditor, question):
    admin.team("hidden", ada="WRITE")
    id = ada.write("Kim's xylophone.", space="hidden", subject="kim", sources=["mail:1"])
    ada.memory(id)
    selection, arguments = QUESTIONS[question]

    def disclosures():
        return admin.call("events", "nodes { memoryId }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})["nodes"]

    for agent in (ada, curator, auditor.confined("kim")):
        with refused("FORBIDDEN"):
            ask(agent, question, selection, **arguments)
    hidden = str(ask(auditor, question, selection, **arguments))
    assert ("'content': None" in hidden, "xylophone" in hidden, disclosures()) == (True, False, [])
    assert "xylophone" in str(auditor.call(question, f"nodes {{ {selection} }}", showPrivate=True, **arguments))
    assert disclosures() == [{"memoryId": id}]
    with refused("INVALID_INPUT", "cursor"):
        auditor.call(question, "__typename", after="nonsense", **arguments)


def test_words_find_what_is_withdrawn_and_private_text_only_on_the_record(admin, ada, new_crew):
    admin.team("ops", ada="WRITE", admin="NONE")
    texts = {"shared": "The Tromsø depot closes.", "ops": "Depots in Tromsø close.", "private": "Tromsø has a depot."}
    withdrawn, team, private = (ada.write(text, space=space) for space, text in texts.items())
    ada.retract(withdrawn)
    ada.write("The Bergen depot closes.", space="shared")
    new_crew().write(texts["shared"], space="shared")

    def disclosed():
        events = admin.call("events", "nodes { memoryId }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})["nodes"]
        return {each["memoryId"] for each in events}

    assert (ids(ask(admin, "traceable", "id", text="tromsø depot")), disclosed()) == ([withdrawn], set())
    assert ids(ask(admin, "traceable", "id", text="tromsø depot", showPrivate=True)) == [private, team, withdrawn]
    assert disclosed() == {team, private}
    with refused("INVALID_INPUT", "too common"):
        ask(admin, "traceable", "id", text="the")
    with refused("FORBIDDEN"):
        ask(ada, "traceable", "id", text="depot")


def test_a_readers_first_run_is_for_auditors_and_leads_to_what_else_it_knew(admin, ada, bob):
    first, other = (ada.write(text, space="shared") for text in ("Lunch is at one.", "The lift works."))
    bob.in_run("morning").memory(first)
    for id in (first, other):
        bob.in_run("evening").memory(id)
    [reader] = admin.call("story", "readers { firstRun }", id=first)["readers"]
    assert ids(ask(admin, "knownTo", "id", agent="bob", at=LATER, run=reader["firstRun"])) == [first]
    assert {each["firstRun"] for each in ada.memory(first, "readers { firstRun }")["readers"]} == {None}


def test_a_period_of_the_log_that_ends_before_it_begins_is_refused(admin):
    with refused("INVALID_INPUT", "earlier than since"):
        admin.call("events", "nodes { at }", filter={"since": LATER, "until": "2020-01-01T00:00:00Z"})


def test_subjects_are_found_by_a_part_and_in_every_space_only_by_an_auditor(admin, ada, bob):
    ada.converse(["I live in Leeds."], subject="User-137")
    ada.write("Pays late.", subject="user-2", space="shared")

    def found(agent, **arguments):
        return names(ask(agent, "subjects", "name", **arguments))

    assert found(ada, containing="r-13") == found(admin, containing="user-1", wholeCrew=True) == ["User-137"]
    assert found(admin) == ["user-2"]
    with refused("FORBIDDEN"):
        found(bob, wholeCrew=True)
