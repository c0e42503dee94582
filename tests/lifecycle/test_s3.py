"""The cold store on an S3 server, which may keep versions, and may go away."""

from contextlib import contextmanager
from dataclasses import dataclass
from uuid import uuid4

import pytest
import s3fs
from moto.server import ThreadedMotoServer

from tests.api import ids, refused
from tests.lifecycle.test_tiers import TEXT


@dataclass
class Bucket:
    name: str
    s3: ThreadedMotoServer
    options: dict

    @property
    def files(self):
        return s3fs.S3FileSystem(**self.options, use_listings_cache=False)

    def cold_versions(self):
        found = self.files.call_s3("list_object_versions", Bucket=self.name, Prefix="crew/cold")
        return found.get("Versions", []) + found.get("DeleteMarkers", [])

    @contextmanager
    def away(self):
        address = self.s3.get_host_and_port()
        self.s3.stop()
        try:
            yield
        finally:
            self.s3 = ThreadedMotoServer(*address, verbose=False)  # Its objects are this process's, so they stay.
            self.s3.start()


@pytest.fixture
def bucket(home, server):
    s3 = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    s3.start()
    options = {"key": "test", "secret": "test", "endpoint_url": "http://{}:{}".format(*s3.get_host_and_port())}
    bucket = Bucket(uuid4().hex, s3, options | {"config_kwargs": {"retries": {"total_max_attempts": 1}}})
    bucket.files.mkdir(bucket.name)
    bucket.files.put_file(home / "objects" / "crewmind-store", f"{bucket.name}/crew/crewmind-store")
    yield bucket
    bucket.s3.stop()


@pytest.fixture
def agent(ada, bucket, start_server):
    with start_server(object_store=f"s3://{bucket.name}/crew", object_store_options=bucket.options) as server:
        yield ada.on(server)


@pytest.mark.parametrize("versioning", [(), ("Enabled",), ("Enabled", "Suspended")])
def test_no_version_of_what_is_erased_is_kept(agent, bucket, versioning):
    id, files = agent.write(TEXT), bucket.files
    agent.call("archive", ids=[id])
    [path] = files.find(f"{bucket.name}/crew/cold")
    assert files.cat(path).decode() == TEXT
    for status in versioning:
        files.call_s3("put_bucket_versioning", Bucket=bucket.name, VersioningConfiguration={"Status": status})
        files.pipe_file(path, TEXT.encode())
    assert agent.memory(id, "content tier") == {"content": TEXT, "tier": "ARCHIVE"}
    agent.forget(id)
    assert bucket.cold_versions() == []


def test_an_outage_loses_nothing_and_an_erasure_made_in_it_is_finished_afterwards(agent, bucket, monkeypatch):
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)  # Only so that each failure comes sooner.
    cold, erased, hot = ids(agent.remember_all([TEXT, "The door code is 5531.", "The kettle is blue."]))
    agent.call("archive", ids=[cold, erased])
    with bucket.away():
        assert [each["contentAvailable"] for each in agent.memories("contentAvailable")] == [False, False, True]
        with refused("UNAVAILABLE"):
            agent.call("archive", ids=[hot])
        with refused("UNAVAILABLE"):
            agent.call("export", "lines")
        assert agent.forget(erased)["objectsPending"]
        assert agent.memory(erased) is None
    assert len(bucket.cold_versions()) == 2
    agent.work("SWEEP")
    assert [each["Key"].count(cold) for each in bucket.cold_versions()] == [1]
    assert agent.memories("content tier") == [
        {"content": TEXT, "tier": "ARCHIVE"},
        {"content": "The kettle is blue.", "tier": "HOT"},
    ]
