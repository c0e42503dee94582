"""The object store, which holds cold text and attachments."""

import asyncio
import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from crewmind.core.errors import Unavailable

Result = TypeVar("Result")

_PARTIAL = ".partial"
_MARKER = "crewmind-store"


class ObjectStore:
    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        self._files, self._root = fsspec.url_to_fs(url, **options)

    async def owner(self) -> str:
        """The id that the one database which uses it has recorded. Empty if none does."""
        return (await self.read_if_present(_MARKER, "Its marker") or b"").decode(errors="replace")

    async def give_to(self, owner: str) -> None:
        await self.write(_MARKER, owner.encode(), "Its marker")

    async def read(self, key: str, what: str) -> bytes:
        if (data := await self.read_if_present(key, what)) is None:
            raise Unavailable(f"{what} is missing from the object store.")
        return data

    async def read_if_present(self, key: str, what: str) -> bytes | None:
        def read() -> bytes | None:
            try:
                return bytes(self._files.cat_file(f"{self._root}/{key}"))
            except FileNotFoundError:
                return None

        return await self._attempt(read, f"{what} cannot be read from")

    async def write(self, key: str, data: bytes, what: str) -> None:
        """Returns once the object is durable and has been read back."""
        await self._attempt(lambda: self._write(f"{self._root}/{key}", data), f"{what} cannot be written to")
        if await self.read(key, what) != data:
            raise Unavailable(f"{what} did not read back from the object store as it was written.")

    async def keys(self, folder: str) -> list[str]:
        def find() -> list[str]:
            self._files.invalidate_cache()
            found = self._files.find(f"{self._root}/{folder}")
            return [path.removeprefix(f"{self._root}/") for path in found if not path.endswith(_PARTIAL)]

        return await self._attempt(find, "Objects cannot be listed in")

    async def delete(self, key: str) -> None:
        """For good: in a versioned bucket, with every version."""

        def delete() -> None:
            if "s3" in self._files.protocol:
                self._delete_from_s3(f"{self._root}/{key}")
                return
            for path in (f"{self._root}/{key}", f"{self._root}/{key}{_PARTIAL}"):
                with suppress(FileNotFoundError):
                    self._files.rm_file(path)

        await self._attempt(delete, "An object cannot be deleted from")

    def _delete_from_s3(self, path: str) -> None:
        """With versioning on or suspended, a plain delete only adds a marker, and answers with its version."""
        bucket, key, _ = self._files.split_path(path)
        call = partial(self._files.call_s3, Bucket=bucket)
        has_versions = "VersionId" in call("delete_object", Key=key)
        while has_versions:
            listed = call("list_object_versions", Prefix=key)
            # The markers go last, so that an interruption brings no version back.
            own = [each for each in listed.get("Versions", []) + listed.get("DeleteMarkers", []) if each["Key"] == key]
            for version in own:
                call("delete_object", Key=key, VersionId=version["VersionId"])
            has_versions = bool(own) and listed["IsTruncated"]
        self._files.invalidate_cache(path)

    def _write(self, path: str, data: bytes) -> None:
        if not isinstance(self._files, LocalFileSystem):
            self._files.pipe_file(path, data)
            return
        # fsspec does not sync, and the database is about to drop the only other copy.
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        draft = Path(path + _PARTIAL)  # `delete` finds it by this name.
        try:
            draft.touch(0o600, exist_ok=False)
        except FileExistsError:  # Two requests are writing one page of the ledger at once.
            draft = Path(f"{path}.{secrets.token_hex(8)}{_PARTIAL}")
            draft.touch(0o600)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        folder = os.open(Path(path).parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    async def _attempt(self, work: Callable[[], Result], failure: str) -> Result:
        try:
            return await asyncio.to_thread(work)
        except Exception as error:  # Each fsspec back end raises its own library's errors.
            raise Unavailable(f"{failure} the object store ({type(error).__name__}).") from error
