"""Folders, zips, and files too large to hold."""

import json
import shutil
import tracemalloc
from pathlib import Path

import pytest

from crewmind.cli.importing import read_file
from crewmind.core.errors import InvalidInput
from crewmind.transfer.files import source
from tests.transfer.reading import SAMPLES, read_rows, rows_at

pytestmark = pytest.mark.unit


def folder(top, files):
    for name, value in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(value if isinstance(value, str) else json.dumps(value))
    return top


def zipped(top):
    return Path(shutil.make_archive(top, "zip", top))


def test_slacks_export_reads_the_same_as_a_folder_a_zip_and_a_zip_in_a_zip(tmp_path):
    message = {"type": "message", "user": "U1", "ts": "1741597320.0002", "text": "<!here> see <#C1>, <@U1>"}
    files = {
        "users.json": [{"id": "U1", "name": "ilse", "profile": {"real_name": "Ilse Varga"}}],
        "channels.json": [{"id": "C1", "name": "general", "is_general": True}],
        "general/2025-03-10.json": [message],
        "__MACOSX/general/._2025-03-10.json": "\0\5",
    }
    export = folder(tmp_path / "outer" / "export", files)
    [plain], [packed] = rows_at(export), rows_at(zipped(export))
    shutil.rmtree(export)
    [nested] = rows_at(zipped(tmp_path / "outer"))
    assert plain.memory == packed.memory == nested.memory
    assert plain.memory["content"] == "@here see #general, @Ilse Varga"
    assert (plain.memory["speaker"], plain.memory["tags"]) == ("Ilse Varga", ["general"])


def test_slacks_direct_messages_and_private_channels_reach_no_common_space(tmp_path):
    lists = {
        "channels.json": [{"id": "C1", "name": "general", "is_general": True}],
        "groups.json": [{"id": "G1", "name": "salaries", "is_archived": False}],
        "dms.json": [{"id": "D1", "created": 1, "members": ["U1", "U2"]}],
    }
    names = ["D0123456789", "D1", "general", "mpdm-a--b-1", "salaries"]
    days = {f"{name}/2025-03-10.json": [{"type": "message", "ts": "1741597320.1", "text": name}] for name in names}
    export = folder(tmp_path, lists | days)
    with read_file(export, None, "shared", None, None) as file:
        assert [row.memory["content"] for _, row in file.rows] == ["general"]
    assert [row.memory["content"] for row in rows_at(export)] == names


def test_pages_in_one_folder_add_up_and_what_is_not_read_is_said(tmp_path, capsys):
    def page(*ids):
        return {"count": 3, "results": [{"id": id, "memory": f"Fact {id}"} for id in ids]}

    files = {"1.json": page("a", "b"), "2.json": page("b", "c"), "auth.json": {"token": "t"}, "chat.png": "PNG"}
    rows = rows_at(folder(tmp_path / "saved", files | {"file-0123456789abcdefgh-upload.md": "Not mine."}))
    assert [row.memory["content"] for row in rows] == ["Fact a", "Fact b", "Fact c"]
    assert capsys.readouterr().err.splitlines() == [
        "Read as: mem0's memories (2 files).",
        "Left out: pictures, uploads and other kinds of file (2), second copies (1).",
        "Not understood: saved/auth.json.",
    ]


def test_a_fault_names_its_file_and_a_folder_of_nothing_known_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"bad/b\.csv: Line 2: importance"):
        rows_at(folder(tmp_path / "bad", {"a.md": "Fine.", "b.csv": "text,importance\nA,7\n"}))
    with pytest.raises(InvalidInput, match=r"Nothing in other .* Not understood: other/a\.json"):
        rows_at(other := folder(tmp_path / "other", {"a.json": {"port": 80}}))
    with pytest.raises(InvalidInput, match="cannot be read"):
        read_rows(zipped(other).read_bytes()[:-30])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_streamed_file_reads_as_a_small_one_does(encoding, monkeypatch):
    samples = [each for each in sorted(SAMPLES.iterdir()) if each.suffix != ".md"]
    expected = list(map(rows_at, samples))
    monkeypatch.setattr(source, "_SAMPLE_BYTES", 400)
    assert [read_rows(each.read_text().encode(encoding)) for each in samples] == expected


@pytest.mark.parametrize(
    "write",
    [
        lambda texts: json.dumps({"results": [{"memory": text} for text in texts]}),
        lambda texts: "\n".join(json.dumps({"role": "user", "content": text}) for text in texts),
        lambda texts: "\n".join(["content", *texts]),
    ],
)
def test_a_large_file_is_never_held_whole(write, tmp_path, monkeypatch):
    read_rows(write(["Loads what is loaded once."]))
    monkeypatch.setattr(source, "_SAMPLE_BYTES", 2**16)
    (path := tmp_path / "large").write_text(write([f"{number} {'word ' * 5000}" for number in range(1000)]))
    tracemalloc.start()
    try:
        with read_file(path, None, None, None, None) as file:
            assert sum(1 for _ in file.rows) == 1000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
