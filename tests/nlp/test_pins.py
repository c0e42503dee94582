"""A default model's file comes from its pinned revision, and is used only if its checksum agrees."""

import hashlib
from pathlib import Path

import pytest
from huggingface_hub import constants

from crewmind.nlp.models.hub import PINNED, model_file
from tests.nlp.hub import loopback_hub

pytestmark = pytest.mark.unit

REVISION, WEIGHTS = "a" * 40, b"The weights that were pinned."
FILE = ("maker/model", REVISION, "weights")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    checksums = {"weights": hashlib.sha256(WEIGHTS).hexdigest()}
    monkeypatch.setitem(PINNED, "model", {"repository": "maker/model", "revision": REVISION, "checksums": checksums})
    with loopback_hub() as hub:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        hub.files[FILE] = WEIGHTS
        yield hub


def weights():
    return Path(model_file("model", "weights"))


def test_a_file_is_fetched_by_revision_and_only_once(hub):
    assert weights().read_bytes() == WEIGHTS
    hub.requests.clear()
    assert weights().read_bytes() == WEIGHTS
    assert hub.requests == []


def test_half_a_file_is_fetched_again(hub):
    weights().write_bytes(WEIGHTS[:10])
    assert weights().read_bytes() == WEIGHTS


def test_other_weights_are_refused_until_the_hub_has_the_right_ones(hub):
    hub.files[FILE] = b"Other weights."
    for _ in range(2):
        with pytest.raises(OSError, match="weights of maker/model does not match its pinned checksum"):
            weights()
    hub.files[FILE] = WEIGHTS
    assert weights().read_bytes() == WEIGHTS


@pytest.mark.parametrize(("content", "is_fetched"), [(WEIGHTS, False), (b"Later weights.", True)])
def test_a_copy_from_the_main_branch_serves_only_if_it_is_the_same(hub, tmp_path, content, is_fetched):
    folder, other = tmp_path / "models--maker--model", "b" * 40
    for path, held in ((folder / "refs/main", other.encode()), (folder / "snapshots" / other / "weights", content)):
        path.parent.mkdir(parents=True)
        path.write_bytes(held)
    assert weights().read_bytes() == WEIGHTS
    assert bool(hub.requests) == is_fetched
