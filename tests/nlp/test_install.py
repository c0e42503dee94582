"""What the scripts install, and what an install without sentence-transformers does."""

import asyncio
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from crewmind.core.settings import DEFAULT_RERANKER
from crewmind.nlp.models.cross_encoders import CrossEncoders
from tests.api import ROOT
from tests.servers import COMMAND, environment

OTHER = "maker/model"


@pytest.fixture
def plain(tmp_path):
    """An environment in which neither sentence-transformers nor torch can be imported."""
    hidden = ["sentence_transformers", "transformers", "torch"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({hidden}))")
    return environment(home=tmp_path / "home") | {"PYTHONPATH": str(tmp_path)}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_the_default_cross_encoders_run_without_torch(plain):
    program = """
import asyncio
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.core.settings import DEFAULT_CROSS_ENCODERS

models = CrossEncoders(*DEFAULT_CROSS_ENCODERS)
[verdict] = asyncio.run(models.verdicts([("The ferry leaves at six.", "The ferry leaves at nine.")]))
relevance = asyncio.run(models.relevance("When does the ferry leave?", ["The ferry leaves at dawn.", "Owls hunt."]))
print([round(each) for each in (verdict.same, verdict.differs, *relevance)])
"""
    assert subprocess.check_output([sys.executable, "-c", program], env=plain, text=True) == "[0, 1, 1, 0]\n"


def test_a_model_that_cannot_run_leaves_the_other_one_answering(plain, monkeypatch):
    async def ask():
        with closing(CrossEncoders(OTHER, DEFAULT_RERANKER)) as models:
            asked = [models.verdicts([("Yes.", "No.")]), *(models.relevance("ferry", ["A ferry."]) for _ in range(4))]
            return await asyncio.gather(*asked, return_exceptions=True)

    monkeypatch.setenv("PYTHONPATH", plain["PYTHONPATH"])
    failure, *answers = asyncio.run(ask())
    assert f"{OTHER} cannot be run" in str(failure)
    assert [type(answer) for answer in answers] == [list] * 4


def test_another_model_stops_the_start_before_neo4j_and_names_the_command(plain, tmp_path):
    command = [COMMAND, "serve", "--port", "0"]
    run = subprocess.run(
        command, env=plain | {"CREWMIND_NLI_MODEL": OTHER}, capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 1
    assert f"{OTHER!r} needs the extra" in run.stderr
    assert sys.executable in run.stderr
    assert run.stderr.endswith(" 'sentence-transformers>=5'\n")
    assert not (tmp_path / "home" / "neo4j").exists()


@pytest.mark.parametrize(
    ("file", "content", "arguments", "is_needed"),
    [
        (".env", "CREWMIND_EMBEDDING_MODEL=provider:small\nCREWMIND_PROVIDER_KEY=key", ["--demo"], False),
        (".env", "CREWMIND_WORKERS=none", [], False),
        (".env", f"CREWMIND_EMBEDDING_MODEL={OTHER}", [], True),
        ("config.yaml", f"nli_model: {OTHER}", ["--port", "0", "--home", "."], True),
        ("other.yaml", f"reranker_model: {OTHER}", ["--config=other.yaml"], True),
    ],
)
def test_the_serve_script_installs_the_extra_if_the_settings_need_it(
    plain, tmp_path, file, content, arguments, is_needed
):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    script(checkout / "scripts/install", 'echo install "$@"')
    script(checkout / ".venv/bin/crewmind", 'echo "$@"')
    script(checkout / ".venv/bin/python", f'exec "{sys.executable}" "$@"')
    (tmp_path / file).write_text(content)
    ran = subprocess.check_output([checkout / "scripts/serve", *arguments], env=plain, cwd=tmp_path, text=True)
    extra = ["install sentence-transformers"] if is_needed else []
    assert ran.splitlines() == ["install", *extra, " ".join(["serve", *arguments])]


@pytest.mark.parametrize(
    ("system", "pythons", "arguments", "said"),
    [
        ("Linux x86_64", {"python3": 15, "python3.12": 12}, [], "3.12 makes .venv"),
        ("Linux x86_64", {"python3": 15}, [], "needs Python 3.11 to 3.14"),
        ("Darwin arm64", {"python3": 10, "python3.14": 14}, [], "3.14 makes .venv"),
        ("Darwin x86_64", {"python3": 14}, [], "needs Python 3.11 to 3.13"),
        ("Darwin x86_64", {"python3": 12}, ["sentence-transformers"], "no build for Intel Macs"),
        ("MINGW64_NT-10.0 x86_64", {"python3": 12}, [], "use WSL or Docker"),
    ],
)
def test_the_install_script_picks_a_python_that_works_or_says_what_would(tmp_path, system, pythons, arguments, said):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    tools = tmp_path / "bin"
    script(tools / "uname", f"echo {system}")
    script(tools / "getconf", "echo glibc 2.36")
    for tool in ("cat", "cksum", "dirname"):
        (tools / tool).symlink_to(shutil.which(tool))
    for name, minor in pythons.items():
        answer = f'exec "{sys.executable}" -c "import sys; sys.version_info = (3, {minor}, 0); $2"'
        script(tools / name, f'[ "$1" = -c ] && {answer}\necho 3.{minor} makes .venv >&2; exit 1')
    run = subprocess.run(
        [tmp_path / "scripts/install", *arguments], env={"PATH": tools}, capture_output=True, text=True
    )
    assert said in run.stderr
