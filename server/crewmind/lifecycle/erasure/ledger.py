"""How the ledger of withdrawals knows an erased subject without naming it."""

from crewmind.auth.keyring import Keyring


def subject_digest(keyring: Keyring, erasure: str, subject: str) -> str:
    return keyring.digest("subject", erasure, subject)
