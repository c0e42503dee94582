"""The coding agents themselves, as scripts/test-hosts installs them."""

import os
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.hooks.conftest import machine, shop
from tests.hosts.hosts import HOSTS
from tests.hosts.model import scripted_model
from tests.hosts.sandbox import BWRAP, TOOLS

__all__ = ["machine", "shop"]

in_full = pytest.mark.skipif(not os.environ.get("ALL_HOSTS"), reason="scripts/test-hosts runs it.")


@pytest.fixture(scope="session")
def installed():
    if not (TOOLS / "installed").exists():
        pytest.skip("The hosts are not installed: run scripts/test-hosts --install.")
    if subprocess.run(
        [BWRAP, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"], check=False
    ).returncode:
        pytest.skip("This machine allows no sandbox.")


@pytest.fixture
def connected(installed, machine, admin):
    """Gives a host that `connect --write` has set up."""

    def connect(name):
        host = HOSTS[name](machine, model, [urlsplit(admin.server.url).port])
        host.set_up(admin)
        return host

    with scripted_model() as model:
        yield connect
