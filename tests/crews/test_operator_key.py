"""The operator's key in the home, which the command line uses."""

import shutil

from tests.servers import crewmind


def test_the_key_file_follows_a_rotation_and_a_stale_one_is_explained(start_server, operator, home, tmp_path, graph):
    shutil.copy(home / "audit.key", tmp_path)
    file = tmp_path / "admin.key"
    with start_server(home=tmp_path, object_store=str(home / "objects")) as server:
        (tmp_path / "server.json").write_text(
            f'{{"url": "{server.url}", "neo4j_uri": "", "neo4j_user": "", "neo4j_database": ""}}'
        )
        old = server.agent(file.read_text().strip())
        working = [each["id"] for each in old.call("viewer", "keys { id revokedAt }")["keys"] if not each["revokedAt"]]
        try:
            old.call("rotateKey", "key", keepOld=True)
            assert file.read_text().strip() == old.key
            new = old.call("rotateKey", "key")["key"]
        finally:  # The other tests share the operator.
            graph.run("MATCH (k:Key) WHERE k.id IN $ids REMOVE k.revokedAt", ids=working[:-1])
        assert (file.read_text().strip(), file.stat().st_mode & 0o077) == (new, 0)
        assert crewmind("status", home=tmp_path).returncode == 0

        file.write_text(old.key)
        assert "delete the file and restart" in " ".join(crewmind("status", home=tmp_path).stderr.split())
