"""PDF, Word, PowerPoint and HTML, as sections that name their page, slide or heading. MarkItDown reads them."""

import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.markdown import Section, sections
from crewmind.transfer.files.source import Source

PAGES = (".html", ".htm", ".xhtml")
SUFFIXES = (".pdf", ".docx", ".pptx", *PAGES)
LOCK = "~$"
"""How Office names the file that it keeps beside an open one."""
MOST_BYTES, MOST_MARKUP_BYTES, MOST_PAGES = 100_000_000, 20_000_000, 1_000
NO_EXTRA = (
    "PDF, Word, PowerPoint and HTML need the extra `documents`. In Crewmind's folder, run "
    "`scripts/install documents`, or `pip install '.[documents]'`."
)

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+html|html)\b", re.IGNORECASE | re.DOTALL)
_DECLARES_ENCODING = re.compile(rb"<meta[^>]+charset|<\?xml[^>]+encoding", re.IGNORECASE)
_SLIDE = re.compile(r"^<!-- Slide number: \d+ -->$", re.MULTILINE)
_PICTURE = re.compile(r"^!\[(.*)\]\(.*\)$", re.MULTILINE)
_ESCAPED = {"escape_misc": True, "strip": ["img"]}
"""Or a paragraph that begins with # would be a heading."""
_ESCAPE = re.compile(r"\\([^\w\s]|_)|(`++).*?\2", re.DOTALL)


class Unreadable(InvalidInput):
    """One document cannot be read, which holds up no other."""


def is_document(source: Source) -> bool:
    return source.path.suffix.lower() in SUFFIXES or _reader(source) is not None


def has_extra() -> bool:
    return find_spec("markitdown") is not None


def sections_of(source: Source) -> list[Section]:
    if not has_extra():
        raise Unreadable(NO_EXTRA)
    _require_at_most(source.size, MOST_BYTES, "bytes")
    if (read := _reader(source)) is None:
        raise Unreadable(
            "It is damaged, or is not the kind of file that its name says." if source.size else "It is empty."
        )
    with source.open() as file:
        data = file.read()
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # It remarks on every odd font.
    try:
        return list(read(source, data))
    except Unreadable:
        raise
    except Exception as error:  # Each parser has errors of its own.
        raise Unreadable(f"It is damaged: {str(error).rstrip('.') or type(error).__name__}.") from error


def _reader(source: Source) -> Callable[[Source, bytes], Iterator[Section]] | None:
    """By its content, since a file is often saved under the wrong ending."""
    with source.open() as file:
        opening = file.read(4096)
        if opening.startswith(_ZIP) and zipfile.is_zipfile(file):
            names = zipfile.ZipFile(file).namelist()
            folders = {name.partition("/")[0] for name in names} if "[Content_Types].xml" in names else set()
            return _word if "word" in folders else _slides if "ppt" in folders else None
    if opening.startswith(_OLD_OFFICE):
        return _old_office
    if opening.lstrip().startswith(b"%PDF-") or (source.path.suffix.lower() == ".pdf" and b"%PDF-" in opening):
        return _pdf
    is_page = _HTML.match(opening.decode("utf-8-sig", errors="replace")) and source.path.suffix.lower() not in (
        ".md",
        ".txt",
    )
    return _html if is_page or source.path.suffix.lower() in PAGES else None


def _pdf(source: Source, data: bytes) -> Iterator[Section]:
    """MarkItDown marks no pages, so it is given one at a time."""
    import pypdfium2

    try:
        whole = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Unreadable("It is locked with a password. Save a copy that has none.") from error
        raise
    with whole:
        _require_at_most(len(whole), MOST_PAGES, "pages")
        written = [index for index, page in enumerate(whole) if page.get_textpage().count_chars()]
        if not written:
            raise Unreadable("It has no text, only pictures, as a scan does. Run it through OCR first.")
        source.leave_out("pages with no text, such as scans", len(whole) - len(written))
        for index in written:
            with pypdfium2.PdfDocument.new() as single:
                single.import_pages(whole, [index])
                single.save(page := io.BytesIO())
            if text := _markdown("PdfConverter", page.getvalue()).strip():
                yield Section((f"Page {index + 1}",), 1, text)


def _word(source: Source, data: bytes) -> Iterator[Section]:
    _require_modest(data)
    if not (text := _markdown("DocxConverter", data, style_map="p[style-name='Title'] => h1:fresh", **_ESCAPED)):
        raise Unreadable("It has no text. If it holds scans, run them through OCR first.")
    return _by_heading(text)


def _slides(source: Source, data: bytes) -> Iterator[Section]:
    _require_modest(data)
    slides = [_PICTURE.sub("", each).strip() for each in _SLIDE.split(_markdown("PptxConverter", data))[1:]]
    if not any(slides):
        raise Unreadable("It has no text. If it holds scans, run them through OCR first.")
    return (Section((f"Slide {number}",), 1, text) for number, text in enumerate(slides, 1) if text)


def _html(source: Source, data: bytes) -> Iterator[Section]:
    _require_at_most(len(data), MOST_MARKUP_BYTES, "bytes of markup")
    if source.shared.encoding or not _DECLARES_ENCODING.search(data[:4096]):
        with source.text() as text:
            data = text.read().encode()
    return _by_heading(_markdown("HtmlConverter", data, **_ESCAPED))


def _old_office(source: Source, data: bytes) -> Iterator[Section]:
    """Office keeps a locked file in the container of its old formats."""
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable("It is locked with a password. Save a copy that has none.")
    raise Unreadable("It is in one of Office's old formats. Save it as .docx, .pptx or CSV.")


def _by_heading(markdown: str) -> Iterator[Section]:
    """The text is as it was written. Code has no escapes to undo."""
    for section in sections(markdown):
        yield replace(section, text=_ESCAPE.sub(lambda found: found[1] or found[0], section.text))


def _markdown(converter: str, data: bytes, **options: Any) -> str:
    import markitdown  # It takes a second or two.

    info = markitdown.StreamInfo()
    text: str = getattr(markitdown.converters, converter)().convert(io.BytesIO(data), info, **options).markdown
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _require_modest(data: bytes) -> None:
    """A small zip may unpack to any size."""
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    _require_at_most(sum(each.file_size for each in parts), 2 * MOST_BYTES, "bytes when unpacked")
    markup = sum(each.file_size for each in parts if each.filename.endswith(".xml"))
    _require_at_most(markup, MOST_MARKUP_BYTES, "bytes of markup")


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unreadable(f"It has {count:,} {what}, and the limit is {limit:,}. Split it.")
