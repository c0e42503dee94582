"""A bundle as a zip file, which may hold nothing but what was signed."""

import io
import struct
import zlib
from collections import Counter
from collections.abc import Mapping
from copy import copy
from hashlib import sha256
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from crewmind.audit.evidence import envelope
from crewmind.audit.evidence.documents import SIGNATURE, About
from crewmind.audit.evidence.envelope import Invalid

WHOLE = "The zip file"
LARGEST_SIGNATURE = 2**20

_DAMAGE = (BadZipFile, EOFError, OSError, OverflowError, RuntimeError, ValueError, struct.error, zlib.error)
_LOCAL_HEADER = struct.Struct("<6xHH4xIIIHH")
"""Flags, method, checksum, both sizes, and the lengths of the name and the extra field."""
_HAS_DESCRIPTOR = 0x08
_DESCRIPTOR_SIZES = (12, 16, 20, 24)
_UNICODE_PATH = 0x7075
_END_RECORD = (b"PK\5\6", 22)


def packed(key: Ed25519PrivateKey, files: Mapping[str, bytes], about: About) -> bytes:
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in {**files, SIGNATURE: envelope.signed(key, files, about)}.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def unpacked(key: Ed25519PublicKey, file: BinaryIO) -> dict[str, bytes]:
    """The signed files. It unpacks no more than was signed, and raises `Invalid` for any difference."""
    try:
        with ZipFile(file) as archive:
            files = _signed_files(key, archive)
            _check_layout(archive, file)
            return files
    except _DAMAGE as error:
        raise Invalid(WHOLE, "it is damaged, or is not a zip file.") from error


def _signed_files(key: Ed25519PublicKey, archive: ZipFile) -> dict[str, bytes]:
    for name, count in Counter(entry.orig_filename for entry in archive.infolist()).items():
        if count > 1:  # Programs differ in which of the two they show.
            raise Invalid(name, "it is there more than once.")
    entries = {entry.orig_filename: entry for entry in archive.infolist()}
    if (signature := entries.pop(SIGNATURE, None)) is None:
        raise Invalid(SIGNATURE, "it has been removed.")
    subjects = envelope.opened(key, _read(archive, signature, LARGEST_SIGNATURE)).subject
    files = {}
    for subject in subjects:
        if (entry := entries.pop(subject.name, None)) is None:
            raise Invalid(subject.name, "it has been removed.")
        files[subject.name] = _read(archive, entry, subject.annotations["size"])
        if sha256(files[subject.name]).hexdigest() != subject.digest["sha256"]:
            raise Invalid(subject.name, "it has been changed.")
    for name in entries:
        raise Invalid(name, "it has been added.")
    return files


def _read(archive: ZipFile, entry: ZipInfo, most: int) -> bytes:
    """Unpacks it here, since `zipfile` stops at the stated size and would not notice what follows that."""
    changed = Invalid(entry.orig_filename, "it has been changed.")
    if entry.file_size > most or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise changed
    as_stored = copy(entry)
    as_stored.compress_type, as_stored.file_size = ZIP_STORED, entry.compress_size
    del as_stored.CRC
    try:
        data = archive.read(as_stored)
        if entry.compress_type == ZIP_DEFLATED:
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            data = inflater.decompress(data, entry.file_size + 1)
            if inflater.unused_data or not inflater.eof:
                raise changed
    except _DAMAGE as error:
        raise changed from error
    if (len(data), zlib.crc32(data)) != (entry.file_size, entry.CRC):
        raise changed
    return data


def _check_layout(archive: ZipFile, file: BinaryIO) -> None:
    """A program that reads a zip file from its start would find entries in a gap, and goes by their own headers."""
    end = 0
    gaps: tuple[int, ...] = (0,)
    for entry in sorted(archive.infolist(), key=lambda entry: entry.header_offset):
        if entry.header_offset - end not in gaps:
            raise Invalid(entry.orig_filename, "bytes have been added before it.")
        file.seek(entry.header_offset)
        flags, method, *stated, name_length, extra_length = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        is_stated_later = flags & _HAS_DESCRIPTOR
        agrees = is_stated_later or stated == [entry.CRC, entry.compress_size, entry.file_size]
        if not agrees or method != entry.compress_type or entry.comment or _renames(entry.extra):
            raise Invalid(entry.orig_filename, "its header has been changed.")
        end = entry.header_offset + _LOCAL_HEADER.size + name_length + extra_length + entry.compress_size
        gaps = _DESCRIPTOR_SIZES if is_stated_later else (0,)
    mark, size = _END_RECORD
    file.seek(-size, io.SEEK_END)
    if archive.start_dir - end not in gaps or not file.read(size).startswith(mark):
        raise Invalid(WHOLE, "bytes have been added after its entries.")


def _renames(extra: bytes) -> bool:
    """Whether an entry's extra fields give it a second name, which some programs prefer."""
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH:
            return True
        extra = extra[4 + length :]
    return False
