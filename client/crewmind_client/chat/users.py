"""Who may log in: a file of names and scrypt hashes."""

import hashlib
import hmac
import json
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

from crewmind_client import InvalidInput

SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Users:
    file: Path

    def __bool__(self) -> bool:
        return bool(self._read())

    def set_password(self, name: str, password: str) -> None:
        if not name or name != name.strip() or not name.isprintable() or len(name) > 256:
            raise InvalidInput("A name is up to 256 printable characters, with no space at either end.")
        if len(password) < SHORTEST_PASSWORD:
            raise InvalidInput(f"A password needs at least {SHORTEST_PASSWORD} characters.")
        salt = secrets.token_hex(16)
        users = self._read() | {name: {"salt": salt, "hash": _hashed(password, salt)}}
        with tempfile.NamedTemporaryFile("w", dir=self.file.parent, delete=False) as new:
            json.dump(users, new, indent=2)
        Path(new.name).replace(self.file)

    def accepts(self, name: str, password: str) -> bool:
        stored = self._read().get(name, {"salt": "00", "hash": ""})  # An unknown name takes as long to refuse.
        return hmac.compare_digest(_hashed(password, stored["salt"]), stored["hash"])

    def stamp(self, name: str) -> str | None:
        """It changes with each new password, and gives nothing away about it. None for an unknown name."""
        stored = self._read().get(name)
        return hashlib.sha256(stored["salt"].encode()).hexdigest()[:16] if stored else None

    def _read(self) -> dict[str, dict[str, str]]:
        try:
            return dict(json.loads(self.file.read_bytes())) if self.file.exists() else {}
        except ValueError as error:
            raise InvalidInput(f"{self.file} is not JSON: {error}.") from error


def _hashed(password: str, salt: str) -> str:
    secret = password.encode(errors="surrogatepass")
    return hashlib.scrypt(secret, salt=bytes.fromhex(salt), n=2**15, r=8, p=3, maxmem=2**26).hex()
