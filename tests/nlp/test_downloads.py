"""What a start fetches, and what it can do without."""

import shutil
from pathlib import Path

import pytest

from crewmind.core.settings import DEFAULT_NLI_MODEL, DEFAULT_RERANKER
from crewmind.nlp.models.hub import PINNED, model_file
from tests.api import ids
from tests.nlp.hub import loopback_hub
from tests.servers import Process


@pytest.fixture
def hub():
    with loopback_hub() as hub:
        hub.files = {
            (pin["repository"], pin["revision"], file): Path(model_file(name, file)).read_bytes()
            for name, pin in PINNED.items()
            for file in pin["checksums"]
            if file != "onnx/model.onnx"
        }
        yield hub


def test_a_first_start_fetches_every_model_and_a_later_one_can_wait_for_cross_encoders(
    hub, tmp_path, same_database, ada
):
    cache = tmp_path / "models"
    settings = same_database | {"env": {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(cache)}}
    with Process(tmp_path / "home", **settings):
        fetched = [path.stat().st_size for path in cache.glob("*/snapshots/**/*") if path.is_file()]
        assert sorted(fetched) == sorted(map(len, hub.files.values()))

    for name in (DEFAULT_NLI_MODEL, DEFAULT_RERANKER):
        shutil.rmtree(cache / f"models--{name.replace('/', '--')}")
    served, hub.files = hub.files, {}
    with Process(tmp_path / "home", **settings) as offline:
        agent = ada.on(offline.server)
        old, new = agent.write("The limit is 100 a minute."), agent.write("The limit is 500 a minute.")
        [run] = agent.call("runWorkers", "error", names=["DETECT_CONFLICTS"])
        assert f"{DEFAULT_NLI_MODEL} cannot be run" in run["error"]
        hub.files = served
        agent.work("DETECT_CONFLICTS")
        assert ids(agent.call("memory", "conflicts { id }", id=old)["conflicts"]) == [new]
