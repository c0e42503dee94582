"""Clients for the test's crew, a scripted model, and the environment that holds CrewAI and Chainlit."""

import os
import sys
from pathlib import Path

import pytest

from crewmind_client import Client
from tests.api import ROOT
from tests.client.model import scripted_model


@pytest.fixture(scope="session")
def connect(server):
    """Gives the client for a test's agent."""
    with Client(server.url, "replaced") as pool:
        yield lambda agent: pool.as_agent(agent.key)


@pytest.fixture
def model():
    with scripted_model() as model:
        yield model


@pytest.fixture(scope="session")
def frameworks():
    folder = ROOT / ".tools" / "frameworks"
    if not (folder / "installed").exists():
        pytest.skip("CrewAI and Chainlit have no environment yet. Run scripts/test-integrations.")
    return folder / "bin"


@pytest.fixture
def shell(server, model, tmp_path):
    """A user's environment variables, with the model on loopback and the frameworks' telemetry off."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CREWMIND_", "OPENAI_", "AZURE_", "LANG"))}
    return inherited | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONUTF8": "1",
        "CREWMIND_URL": server.url,
        "OPENAI_BASE_URL": f"{model.url}/v1",
        "OPENAI_API_KEY": "scripted",
        "OPENAI_AGENTS_DISABLE_TRACING": "true",
        "OTEL_SDK_DISABLED": "true",
        "CREWAI_DISABLE_TELEMETRY": "true",
        "CREWAI_DISABLE_VERSION_CHECK": "true",
        "CREWAI_TRACING_ENABLED": "false",
        "XDG_DATA_HOME": str(tmp_path),
    }
