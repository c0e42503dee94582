"""PDF, Word, PowerPoint and HTML."""

import shutil
import sys
import zipfile

import pytest

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files import documents
from tests.transfer.reading import DOCUMENTS, SAMPLES, read_rows, rows_at

pytestmark = pytest.mark.unit


def cited(rows):
    return {row.memory["sources"][0]: row.memory["content"].partition("\n\n")[2] for row in rows}


def test_a_page_a_slide_or_a_section_is_one_memory_that_cites_it():
    pages, word, slides = (cited(rows_at(DOCUMENTS / name)) for name in ("handbook.pdf", "handbook.docx", "plan.pptx"))
    assert list(pages) == ["handbook.pdf#Page 1", "handbook.pdf#Page 3"]
    assert pages["handbook.pdf#Page 3"] == "Rollbacks take five minutes. Café."
    assert (
        word["handbook.docx#Deploys"] == "We deploy with make_deploy on Tuesdays. 2*3*4 <b> a_b_c\n\n# of retries is 3"
    )
    assert "| db | 5432 |" in word["handbook.docx#Deploys > Rollbacks"]
    assert slides == {
        "plan.pptx#Slide 1": "# Risks\nThe vendor is late\n\n### Notes:\nSay it gently",
        "plan.pptx#Slide 2": "# Plan\nShip in May\nHire two",
    }
    assert list(cited(read_rows((DOCUMENTS / "plan.pptx").read_bytes(), "saved.pdf")).values()) == list(slides.values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_html_is_its_text_as_written(encoding):
    page = r"<html><script>x</script><h1>1. Café_au</h1><p>C:\new_* <img src=a.png><code>\*</code></p></html>"
    assert cited(read_rows(page.encode(encoding), "a.htm")) == {"a.htm#1. Café_au": r"C:\new_* `\*`"}


def test_what_cannot_be_read_is_named_with_its_cause_and_the_rest_goes_on(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(documents, "MOST_PAGES", 2)
    for name in ("handbook.pdf", "locked.pdf", "scan.pdf", "plan.pptx"):
        shutil.copy(DOCUMENTS / name, tmp_path)
    (tmp_path / "cut.docx").write_bytes((DOCUMENTS / "handbook.docx").read_bytes()[:5000])
    (tmp_path / "~$plan.pptx").write_text("Office's lock")
    (tmp_path / "secret.docx").write_bytes(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"))
    with zipfile.ZipFile(
        shutil.copy(DOCUMENTS / "handbook.docx", tmp_path / "huge.docx"), "a", zipfile.ZIP_DEFLATED
    ) as huge:
        huge.writestr("word/more.xml", " " * 21_000_000)
    assert len(rows_at(tmp_path)) == 2
    report = capsys.readouterr().err.replace(f"{tmp_path.name}/", "")
    for line in (
        "Read as: a document.",
        "Not read: cut.docx. It is damaged",
        "Not read: handbook.pdf. It has 3 pages, and the limit is 2.",
        "bytes of markup, and the limit is 20,000,000.",
        "Not read: locked.pdf, secret.docx. It is locked with a password.",
        "Not read: scan.pdf. It has no text, only pictures",
    ):
        assert line in report


def test_the_documents_of_an_export_are_left_out(tmp_path):
    shutil.copy(SAMPLES / "chatgpt-conversations.json", tmp_path)
    (tmp_path / "chat.html").write_text("<p>The same chats.</p>")
    assert len(rows_at(tmp_path)) == 6


def test_without_the_extra_the_message_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "markitdown", None)
    with pytest.raises(InvalidInput, match="scripts/install documents"):
        rows_at(DOCUMENTS / "handbook.pdf")
