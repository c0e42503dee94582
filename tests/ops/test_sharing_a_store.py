"""An object store belongs to one database."""

import pytest

from crewmind.core.errors import CannotStart
from tests.servers import crewmind


def test_a_second_database_is_refused_and_a_former_one_deletes_nothing(blank_home, tmp_path):
    home, backup, store = blank_home, tmp_path / "backup.zip", tmp_path / "store"
    marker = store / "crewmind-store"

    def command(*arguments):
        return crewmind(*arguments, **home.settings, object_store=store)

    with home.serving(object_store=str(store)) as admin:
        admin.call("archive", ids=[id := admin.write("Kept cold.")])
        assert command("backup", backup).returncode == 0
        first_owner = marker.read_text()
        marker.write_text("another")
        admin.forget(id)
        assert [each.read_text() for each in store.glob("cold/*/*")] == ["Kept cold."]
        marker.write_text(first_owner)

    home.lose_database()
    with pytest.raises(CannotStart, match="belongs to another database"), home.serving(object_store=str(store)):
        pass
    assert "belongs to another database" in command("restore", backup).stderr
    assert marker.read_text() == first_owner

    assert command("restore", backup, "--replace").returncode == 0
    assert marker.read_text() != first_owner
    with home.serving(object_store=str(store)) as admin:
        admin.work("SWEEP")
        assert list(store.glob("cold/*/*")) == []
