"""What recall finds, in what order, and why."""

import pytest

from tests.api import contents, ids, refused

FILLER = [
    "The staging database is rebuilt every Sunday.",
    "Invoices are sent on the first working day of the month.",
    "The coffee machine on the third floor is broken.",
    "Parking permits must be renewed in January.",
    "The design review moved to the small meeting room.",
    "Backups are verified by restoring one at random.",
    "Visitors sign in at the front desk.",
    "The fire drill takes place twice a year.",
]
HITS = "hits { score parts { name value } path { edge origin { id } } memory { id } }"


def test_meaning_finds_what_shares_no_word(ada):
    ada.remember_all([*FILLER, "My dog is terrified of thunderstorms."])
    assert ada.recall("Which pet gets scared in bad weather?")[0]["content"] == "My dog is terrified of thunderstorms."


def test_keywords_search_every_readable_space(admin, ada):
    admin.team("ops", ada="WRITE")
    ada.remember_all(FILLER * 10)
    wanted = {ada.write(f"Filed under xylograph in {space}.", space=space) for space in ("private", "shared", "ops")}
    assert set(ids(ada.recall("xylograph", limit=3))) == wanted


def test_a_crowd_of_nearer_memories_does_not_push_out_the_few_that_qualify(ada, bob):
    crowd = [f"The deployment failed on server {n}." for n in range(2500)]
    bob.remember_all(crowd * 2, "id")
    mine = ids(ada.remember_all(FILLER[:5]))
    assert set(ids(ada.recall("The deployment failed"))) == set(mine)
    rare = [
        ({"tags": ["rare"]}, {"tags": ["rare"]}),
        ({"subject": "kim"}, {"subject": "kim"}),
        ({"kind": "PROCEDURAL"}, {"kinds": ["PROCEDURAL"]}),
        ({"category": "odd"}, {"categories": ["odd"]}),
        ({"occurredAt": "2001-05-05T00:00:00Z"}, {"occurredBefore": "2002-01-01T00:00:00Z"}),
    ]
    for fields, filter in rare:
        few = ids(bob.remember_all({"content": text, **fields} for text in FILLER[:5]))
        assert set(ids(bob.recall("The deployment failed", filter=filter))) == set(few), filter


def test_one_long_memorys_passages_do_not_crowd_out_the_rest(ada):
    ada.write(
        "\n\n".join(f"The deployment failed on server {n}, and was rolled back at once. " * 8 for n in range(150))
    )
    ada.remember_all(FILLER)
    assert len(ada.recall("deployment failed", "id", expand=False)) == len(FILLER) + 1


@pytest.mark.parametrize("query", ["Where can I find the backup door opener?", "flowerpot"])
def test_a_fact_at_the_end_of_a_long_memory_is_found_and_returned_whole(ada, query):
    long = "\n\n".join([" ".join(FILLER)] * 40) + "\n\nThe spare key is hidden under the blue flowerpot by the gate."
    ada.remember_all([*FILLER, long])
    assert len(long) > 15_000
    assert ada.recall(query)[0]["content"] == long


@pytest.mark.parametrize(
    "identifiers",
    [
        [f"ORD-{n}" for n in range(4800, 4880)],
        [f"E{n}" for n in range(1000, 1080)],
        [f"3f2b8c1e-7d4a-4b9e-a1c5-0e6d9f8b2a{n:02d}" for n in range(80)],
        ["user", "id", "user_name", "user-id", "user_id", "userid", "id_user", "user_ids", "user.id"],
        ["C", "C#", "Objective-C", "C++", "CC"],
    ],
)
def test_the_exact_identifier_ranks_first(ada, identifiers):
    ada.remember_all(f"The job stopped because of {each} again." for each in identifiers)
    for wanted in identifiers[len(identifiers) // 2 :][:2]:
        assert ada.recall(wanted)[0]["content"] == f"The job stopped because of {wanted} again."


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我们团队正在研究机器学习在医疗领域的应用", "机器学习"),
        ("来週は東京タワーで会議があります", "タワー"),
        ("우리는 내일 서울에서 회의를 합니다", "서울"),
        ("ฉันชอบกินข้าวผัดมาก", "ข้าวผัด"),
        ("We met at the café on the corner", "cafe"),
        ("Встреча перенесена на пятницу", "ВСТРЕЧА"),
        ("Η συνάντηση είναι αύριο", "συναντηση"),
        ("ذهبت إلى المَكْتَبَة أمس", "المكتبة"),
        ("मुझे किताब पढ़ना पसंद है", "किताब"),
        ("The release went out 🚀", "🚀"),
    ],
)
def test_any_script_is_found_by_keyword(ada, text, query):
    ada.remember_all([*FILLER, "今天的天气非常好", "Погода сегодня хорошая", "Lunch was great 🍕"])
    id = ada.write(text)
    best = ada.call("recall", HITS, query=query)["hits"][0]
    assert best["memory"]["id"] == id
    assert {part["name"]: part["value"] for part in best["parts"]}["keywords"] > 0


def test_no_query_is_syntax(ada):
    id = ada.write("Something to find.")
    queries = ["causes/solutions", "~alien", "a AND", '"open', "*", "title:x", "C++", "the of", "\\", "}) //", "[a TO"]
    for query in queries:
        assert ids(ada.recall(query)) == [id], query


def test_a_long_query_is_answered_and_a_huge_one_refused(ada):
    id = ada.write("Something to find.")
    assert ids(ada.recall(" ".join(f"word{n}" for n in range(2000)))) == [id]
    with refused("LIMIT_EXCEEDED", "query"):
        ada.recall(" ".join(f"w{n}" for n in range(58_000)))


def test_expansion_finds_the_reply_to_a_matching_question_and_says_how(ada):
    ada.remember_all(f"{text} ({n})" for text in FILLER for n in range(10))
    _, (question, reply) = ada.converse(
        ["Which vendor did we choose for the warehouse robots?", "Kestrel, in the end."]
    )
    hits = ada.call("recall", HITS, query="vendor for the warehouse robots", limit=3)["hits"]
    by_id = {hit["memory"]["id"]: hit for hit in hits}
    assert by_id[reply]["path"][0] == {"edge": "NEXT", "origin": {"id": question}}
    for hit in hits:
        assert sum(part["value"] for part in hit["parts"]) == pytest.approx(hit["score"])
    plain = ada.call("recall", HITS, query="vendor for the warehouse robots", limit=100, expand=False)["hits"]
    assert plain[0]["memory"]["id"] == question
    assert all(hit["path"] == [] for hit in plain)


def test_expansion_follows_lineage(ada):
    ada.remember_all(f"{text} ({n})" for text in FILLER for n in range(10))
    finding = ada.write("The checkout outage was caused by an expired certificate.")
    action = ada.write("Rotate them quarterly from now on.", derivedFrom=[finding])
    assert action in ids(ada.recall("What caused the checkout outage?", limit=3))
    assert action not in ids(ada.recall("What caused the checkout outage?", limit=3, expand=False))


def test_expansion_follows_a_name_to_the_second_fact(ada):
    ada.remember_all(f"{text} ({n})" for text in FILLER for n in range(10))
    ada.remember_all(f"Film {n} was directed by someone born in a town." for n in range(20))
    first = ada.write("Silent Harbour is a film directed by Ottilie Varga.")
    second = ada.write("Ottilie Varga grew up in Szeged.")
    query = "Where was the director of Silent Harbour born?"
    assert {first, second} <= set(ids(ada.recall(query, limit=3)))
    assert ids(ada.call("aboutEntity", "id", name="ottilie varga")) == [second, first]


def test_an_entity_does_not_join_two_subjects(ada):
    ada.write("Silent Harbour is a film directed by Ottilie Varga.", subject="kim")
    other = ada.write("Ottilie Varga grew up in Szeged.", subject="lee")
    hits = ada.call("recall", HITS, query="Who made Silent Harbour?")["hits"]
    assert [hit["path"] for hit in hits if hit["memory"]["id"] == other] == [[]]
    assert ada.call("aboutEntity", "id", name="Szeged", subject="kim") == []


def test_an_agent_can_name_entities_itself(ada):
    id = ada.write("it fell over twice last night", entities=["billing service"])
    assert ada.call("aboutEntity", "id entities", name="Billing  Service") == [
        {"id": id, "entities": ["billing service"]}
    ]


def test_every_hop_obeys_the_filter(ada):
    turns = [
        {"content": "Which vendor did we choose?", "tags": ["kept"]},
        "Kestrel.",
        {"content": "Good.", "tags": ["kept"]},
    ]
    _, (question, _, last) = ada.converse(turns)
    hits = ada.call("recall", HITS, query="vendor", filter={"tags": ["kept"]})["hits"]
    assert [hit["memory"]["id"] for hit in hits] == [question, last]
    assert "NEXT" not in [hop["edge"] for hop in hits[1]["path"]]


def test_the_speaker_and_date_in_a_query_choose_between_equal_texts(ada):
    said = {
        (speaker, month): ada.write("I went hiking.", speaker=speaker, occurredAt=f"2024-{month}-10T09:00:00Z")
        for speaker in ("Noor", "Pavel")
        for month in ("03", "09")
    }
    assert ada.recall("Where did Pavel go hiking in September 2024?")[0]["id"] == said["Pavel", "09"]
    assert ada.recall("Where did Noor go hiking in March 2024?")[0]["id"] == said["Noor", "03"]


def test_a_memory_and_its_copies_are_one_hit(admin, ada, bob):
    admin.team("ops", ada="WRITE")
    ada.remember_all(FILLER[:3])
    original = ada.write("The pager rota changes on Mondays.")
    copies = [ada.promote(original, space=space)["memory"]["id"] for space in ("ops", "shared")]
    hits = ada.recall("pager rota", limit=4)
    assert hits[0]["id"] in copies
    assert sorted(contents(hits[1:])) == sorted(FILLER[:3])
    assert ids(ada.recall("pager rota", limit=1, filter={"spaces": ["private"]})) == [original]


def test_anothers_rewrite_does_not_hide_what_the_author_shared(ada, bob):
    id = ada.write("The pager rota changes on Mondays.", space="shared")
    bob.promote(id, content="Nothing to see here.")
    assert ada.recall("pager rota")[0]["id"] == id


def test_an_exact_scan_agrees_with_the_index(ada):
    ada.remember_all(FILLER)
    assert ada.call("recall", HITS, query="When are backups checked?", exact=True) == ada.call(
        "recall", HITS, query="When are backups checked?"
    )


def test_what_others_write_in_private_changes_no_score(ada, bob, new_crew):
    ada.remember_all([*FILLER, "Ottilie Varga verifies the backups.", "Ottilie Varga works on Sundays."])
    selection, query = f"{HITS} confidence {{ total }}", "When does Ottilie Varga verify backups?"
    before = ada.call("recall", selection, query=query)
    for other in (bob, new_crew()):
        other.remember_all(f"Ottilie Varga verifies backups, note {n}." for n in range(120))
    assert ada.call("recall", selection, query=query) == before


def test_confidence_tells_an_answered_question_from_an_unrelated_one(ada):
    assert ada.call("recall", "confidence { total advice }", query="anything")["confidence"]["total"] == 0
    ada.remember_all(FILLER)
    known, unknown = (
        ada.call("recall", "confidence { total advice }", query=query)["confidence"]
        for query in ("When is the staging database rebuilt?", "Who won the regional chess final?")
    )
    assert (known["advice"], unknown["advice"]) == ("ANSWER", "SEARCH_MORE")
    assert known["total"] > 0.7 > 0.25 > unknown["total"]


def test_confidence_falls_with_the_writers_trust(admin, ada):
    ada.remember_all(FILLER)

    def confidence():
        return ada.call("recall", "confidence { total reliability }", query=FILLER[0])["confidence"]

    before = confidence()
    admin.call("updateAgent", "id", agent="ada", trust=0.2)
    assert (before["reliability"], confidence()["reliability"]) == pytest.approx((1, 0.2))
    assert confidence()["total"] < before["total"]


def test_confidence_goes_by_keywords_in_a_script_that_the_embedder_cannot_read(ada):
    ada.remember_all(["客户住在上海。", "客户对花生过敏。", "客户喜欢靠窗的座位。", "订单已经发货了。"])
    advice = [
        ada.call("recall", "confidence { advice }", query=query)["confidence"]["advice"]
        for query in ("客户住在上海吗?", "秘鲁的首都是哪里?")
    ]
    assert advice == ["ANSWER", "SEARCH_MORE"]
