"""Backups, restores, compaction, stored formats, and an external database."""

import json
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
import yaml

from tests.api import ROOT, contents, doc_page, ids, refused
from tests.compatibility.reading import assert_exports
from tests.compatibility.samples import FOLDER, saved_with
from tests.databases import new_database, run
from tests.exports import PICTURE, key_for
from tests.llm import scripted_endpoint
from tests.servers import COMMAND, Process, crewmind, environment, eventually, neo4j_of

SAMPLE = FOLDER / "format-1.zip"
ERASED = "Ottilie's passport number is qz7741vv"
VECTORS = "MATCH (m:Memory) RETURN m.embedding ORDER BY m.id"


def succeeds(*arguments, **settings):
    result = crewmind(*arguments, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_holding(home, *words):
    patterns = [part for word in words for part in ("-e", word)]
    return subprocess.run(
        ["grep", "-rlaiF", *patterns, home], capture_output=True, text=True, check=False
    ).stdout.split()


def assert_whole(running, sample):
    expected = saved_with(sample)
    assert running.operator.verify(head=expected["head"])["intact"]
    assert_exports(running.operator, expected["lines"])
    ada = running.server.agent(expected["ada"])
    assert contents(ada.recall("Where did Dana move?", subject="dana"))[0] == "I moved to Lisbon."
    [chart] = ada.call("recallByFeatures", "memory { attachment { url } }", features=[1, 2])
    assert (
        ada.server.http.get(ada.server.url + chart["memory"]["attachment"]["url"], headers=ada.headers).content
        == PICTURE
    )
    assert ada.remember("Sent with a key.", idempotencyKey="sample")["createdAt"][:19] in json.dumps(expected["lines"])
    return ada


@pytest.mark.own_neo4j
def test_erased_text_leaves_the_disk_and_no_older_backup_brings_it_or_a_revoked_key_back(tmp_path):
    home, backup = tmp_path / "home", tmp_path / "backup.zip"
    succeeds("restore", SAMPLE, home=home)
    with Process(home, background_work=False) as running:
        ada = assert_whole(running, SAMPLE)
        session, turns = ada.converse([f"{ERASED}.", f"Again: {ERASED}."], subject="ottilie-77")
        ada.end_session(session)
        ada.call("archive", ids=turns[:1])
        leaked, first_operator = key_for(running.operator, "bob"), running.operator
        succeeds("backup", backup, home=home)
        sound = (picture := next(home.glob("objects/attachments/*"))).read_bytes()
        picture.write_text("Damaged.")
        assert "1 objects are missing or damaged" in crewmind("backup", tmp_path / "other.zip", home=home).stderr
        picture.write_bytes(sound)
        assert "Another Crewmind is running" in crewmind("compact", home=home).stderr
        ada.write("Written after the backup.")
        receipt = running.operator.call("eraseSubject", "erasedCount stillOnDisk", subject="ottilie-77")
        assert (receipt["erasedCount"], "up to 24 hours" in receipt["stillOnDisk"][0]) == (3, True)
        succeeds("key", "rotate", home=home, key=first_operator.key)
        replaced, bob = key_for(running.operator, "bob"), key_for(running.operator, "bob")
        listed = bob.call("viewer", "id keys { id }")
        findings = json.loads(succeeds("doctor", "--json", home=home))
        assert "still in Neo4j's files" in next(each["detail"] for each in findings if each["check"] == "Erasures")
    assert files_holding(home, "qz7741vv")

    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-500])
    assert "not a whole Crewmind backup" in crewmind("restore", tmp_path / "cut.zip", "--replace", home=home).stderr
    assert "holds data" in crewmind("restore", backup, home=home).stderr
    [crew] = [each.name for each in home.glob("objects/withdrawals/*")]
    kept = {"forged": sha256(b"cm_forged").hexdigest()}
    forged = {"crew": crew, "agent": listed["id"], "at": "2001-01-01T00:00Z", "kept": kept, "seal": "0"}
    forged["revoked"] = ids(listed["keys"])
    (home / "objects/revocations/forged").write_text(json.dumps(forged))
    output = succeeds("restore", backup, "--replace", home=home)
    assert ("3 more had been erased since" in output, "2 of its keys had been revoked" in output) == (True, True)

    with subprocess.Popen([COMMAND, "compact"], env=environment(home=home), stderr=subprocess.DEVNULL) as interrupted:
        eventually(lambda: len(neo4j_of(home)) == 2, 300)
        interrupted.send_signal(signal.SIGKILL)
    with Process(home, background_work=False) as running:
        assert files_holding(home, "qz7741vv")  # The start did not wait for a compaction.
        assert len(neo4j_of(home)) == 1
        assert "Written after the backup." not in contents(assert_whole(running, SAMPLE).memories())
        assert bob.on(running.server).call("viewer", "name") == {"name": "bob"}
        for key in (leaked.key, replaced.key, first_operator.key, "cm_forged"):
            with refused("UNAUTHENTICATED"):
                running.server.agent(key).memories()
    succeeds("compact", home=home)
    assert files_holding(home, "qz7741vv", "ottilie") == []


@pytest.mark.unit
def test_the_command_for_composes_password_writes_it_once_and_keeps_the_other_settings(tmp_path):
    [command] = [line[1:].strip() for line in (ROOT / "docker-compose.yml").read_text().splitlines() if ">>" in line]
    assert command in doc_page("operations")
    (file := tmp_path / ".env").write_text("CREWMIND_PORT=9000")
    for _ in range(2):
        subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)
    assert re.fullmatch(r"CREWMIND_PORT=9000\nNEO4J_PASSWORD=\w{32}\n", file.read_text())


@pytest.mark.own_neo4j
def test_expired_text_leaves_the_disk_while_several_processes_serve_and_no_request_fails(tmp_path):
    home, done = tmp_path / "home", threading.Event()
    with Process(home, workers=2, erased_text_hours=0.001, background_work=False, log_level="info") as running:
        ada = running.operator
        ada.remember_all((f"Filler {n}." for n in range(200)), "id")
        pinned = ada.write("Deploys stop on Friday.")

        def keep_writing():
            written = {}
            while not done.wait(1):
                written[id := ada.write(f"Note {len(written)}.")] = {"pinned": True, "content": f"Note {len(written)}."}
                ada.call("mark", "id", id=id, pinned=True)  # A change to a node that may have been copied already.
            return written

        def keep_reading():
            while not done.wait(1):
                assert ada.memory(pinned)["content"] == "Deploys stop on Friday."

        with ThreadPoolExecutor() as pool:
            writing, reading = pool.submit(keep_writing), pool.submit(keep_reading)
            try:
                ada.write(ERASED, ttlSeconds=1)
                assert files_holding(home, "qz7741vv")
                eventually(lambda: ada.work("SWEEP")["SWEEP"])
                eventually(lambda: "compacted" in running.output or "Compaction failed" in running.output, 600)
            finally:
                done.set()
        print(*(line for line in running.output.splitlines() if "ompact" in line))
        reading.result()
        written = writing.result()
        assert files_holding(home, "qz7741vv") == []
        assert {id: ada.memory(id, "pinned content") for id in written} == written
        assert contents(ada.recall("When do deploys stop?"))[0] == "Deploys stop on Friday."
        assert ada.verify()["intact"]
        assert "No erased or expired text" in succeeds("doctor", "--json", home=home)


@pytest.mark.unit
def test_compose_passes_on_every_setting_but_those_that_tie_the_server_to_its_volume_port_and_database():
    server = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["crewmind"]
    assert [each["path"] for each in server["env_file"]] == [".env"]
    fixed = {name.removeprefix("CREWMIND_").lower(): value for name, value in server["environment"].items()}
    assert fixed.keys() == {"home", "host", "port", "neo4j_uri", "neo4j_user", "neo4j_password", "neo4j_database"}
    assert f"home:{fixed['home']}" in server["volumes"]
    assert server["ports"] == [f"127.0.0.1:{fixed['port']}:{fixed['port']}"]


def test_neo4j_takes_the_settings_that_compose_gives_it(tmp_path):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service["ports"])
    given = {name.removeprefix("NEO4J_"): value for name, value in services["neo4j"]["environment"].items()}
    assert given.pop("AUTH").startswith("neo4j/${NEO4J_PASSWORD:?")
    theirs = {name.replace("_", ".").replace("..", "_"): value for name, value in given.items()}

    with new_database(tmp_path / "external", theirs) as database:
        listed = run(database.address, "SHOW SETTINGS YIELD name, isExplicitlySet WHERE isExplicitlySet RETURN name")
    assert theirs.keys() <= {each["name"] for each in listed}


@pytest.fixture
def home_to_reindex(blank_home):
    """Its settings."""
    yield blank_home.settings
    run(blank_home.address, "DROP INDEX memory_vector IF EXISTS")  # It may have another model's dimensions.


def test_an_external_database_takes_a_backup_and_then_other_models(home_to_reindex, blank_home):
    external, address = home_to_reindex, blank_home.address
    succeeds("restore", SAMPLE, **external)
    assert "not empty" in crewmind("restore", SAMPLE, **external).stderr
    with Process(**external) as running:
        assert neo4j_of(running.home) == []
        ada = assert_whole(running, SAMPLE)
        ada.remember_all((f"Filler {n}." for n in range(250)), "id")

    with scripted_endpoint() as endpoint:
        provider = {"embedding_model": "provider:nomic-embed-text", "provider_url": endpoint.url}
        assert "run `crewmind reembed`" in crewmind("serve", "--port", "0", **external, **provider).stderr
        endpoint.embeddings_left = 230
        assert crewmind("reembed", **external, **provider).returncode != 0
        assert "was interrupted" in crewmind("serve", "--port", "0", **external).stderr
        endpoint.embeddings_left = 150  # Enough only if it goes on from where it stopped.
        succeeds("reembed", **external, **provider)
        sound = run(address, VECTORS)
        run(address, "MATCH (m:Memory) CALL db.create.setNodeVectorProperty(m, 'embedding', [x IN m.embedding | 1.0])")
        endpoint.embeddings_left = 1000
        succeeds("reembed", **external, **provider)
        assert run(address, VECTORS) == sound
        with Process(**external, **provider) as running:
            assert contents(ada.on(running.server).recall("Retry twice"))[0] == "Retry twice."
            assert running.operator.verify()["intact"]


def test_a_start_goes_on_though_a_crash_has_left_half_of_a_constraint(home_to_reindex, blank_home):
    """Killed as it makes one, Neo4j keeps its index alone."""
    halves = {"format_name": "(n:Format) ON (n.name)", "request_key": "(n:Request) ON (n.key)"}
    for name, on in halves.items():
        run(blank_home.address, f"DROP CONSTRAINT {name} IF EXISTS")
        run(blank_home.address, f"CREATE INDEX {name} FOR {on}")
    with blank_home.serving() as operator:
        assert operator.verify()["intact"]
    assert halves.keys() <= {each["name"] for each in run(blank_home.address, "SHOW CONSTRAINTS YIELD name")}
