"""An in-toto statement about a bundle's files, in a DSSE envelope, signed with Ed25519."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import Literal

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_der_public_key
from pydantic import Field

from crewmind.audit.evidence.documents import SIGNATURE, About, as_json
from crewmind.auth.keyring import Keyring
from crewmind.core.errors import InvalidInput
from crewmind_graph.records import Record

PAYLOAD_TYPE = "application/vnd.in-toto+json"


class Invalid(Exception):
    """A bundle is not as it was signed, or does not prove what it holds."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


class Subject(Record):
    name: str
    digest: dict[Literal["sha256"], str]
    annotations: dict[Literal["size"], int]


class Statement(Record):
    type: str = Field("https://in-toto.io/Statement/v1", alias="_type")
    subject: list[Subject]
    predicate_type: Literal["urn:crewmind:evidence:1"] = "urn:crewmind:evidence:1"
    predicate: About


class _Signature(Record):
    keyid: str
    sig: str


class _Envelope(Record):
    payload_type: str
    payload: str
    signatures: tuple[_Signature]


def signing_key(keyring: Keyring) -> Ed25519PrivateKey:
    """It follows from the audit key, so every process has it, a backup holds it, and there is no second secret."""
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(keyring.digest("evidence key")))


def key_as_text(key: Ed25519PublicKey) -> str:
    return b64encode(_der(key)).decode()


def key_from_text(text: str) -> Ed25519PublicKey:
    try:
        key = load_der_public_key(b64decode(text.strip(), validate=True))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InvalidInput("The key is neither what `crewmind evidence public-key` prints, nor a file that holds that.")
    return key


def signed(key: Ed25519PrivateKey, files: Mapping[str, bytes], about: About) -> bytes:
    subjects = [
        Subject(name=name, digest={"sha256": sha256(data).hexdigest()}, annotations={"size": len(data)})
        for name, data in files.items()
    ]
    payload = as_json(Statement.model_validate({"subject": subjects, "predicate": about}))
    return _enveloped(key.public_key(), payload, key.sign(_to_sign(payload)))


def opened(key: Ed25519PublicKey, envelope: bytes) -> Statement:
    try:
        parsed = _Envelope.model_validate_json(envelope)
        payload, signature = b64decode(parsed.payload), b64decode(parsed.signatures[0].sig)
    except ValueError:
        raise Invalid(SIGNATURE, "it is not a DSSE envelope with one signature.") from None
    try:
        key.verify(signature, _to_sign(payload))
    except InvalidSignature:
        raise Invalid(SIGNATURE, "it has been changed, or was signed with another key.") from None
    if envelope != _enveloped(key, payload, signature):  # The signature covers only the payload.
        raise Invalid(SIGNATURE, "it has been changed.")
    try:
        return Statement.model_validate_json(payload)
    except ValueError:
        raise Invalid(SIGNATURE, "its statement is of a kind that this release cannot read.") from None


def _enveloped(key: Ed25519PublicKey, payload: bytes, signature: bytes) -> bytes:
    own = _Signature(keyid=sha256(_der(key)).hexdigest(), sig=b64encode(signature).decode())
    return as_json(_Envelope(payload_type=PAYLOAD_TYPE, payload=b64encode(payload).decode(), signatures=(own,)))


def _to_sign(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _der(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
