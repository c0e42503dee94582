"""The audit key and the object store, which are kept outside the database and must be the ones that it records."""

from crewmind.auth.keyring import Keyring
from crewmind.core.errors import CannotStart
from crewmind.core.home import Home, read_or_create
from crewmind.core.settings import Settings
from crewmind.store.objects import ObjectStore
from crewmind_graph.migrations import Format


def audit_key(settings: Settings, is_first: bool = False) -> str:
    home = Home(settings.home)
    if settings.audit_key:
        return settings.audit_key.get_secret_value()
    if not (is_first or home.audit_key.exists()):
        raise CannotStart(
            "This database already has an audit key, and this server has none. "
            f"Copy audit.key from the first server's home to {home.folder}, or set CREWMIND_AUDIT_KEY."
        )
    return read_or_create(home.audit_key)


def object_store(settings: Settings) -> ObjectStore:
    try:
        return ObjectStore(settings.object_store or str(Home(settings.home).objects), settings.object_store_options)
    except (ImportError, ValueError, TypeError) as error:
        raise CannotStart(f"CREWMIND_OBJECT_STORE cannot be opened: {error}") from error


def require_unowned(settings: Settings, owner: str, advice: str) -> None:
    """Two databases on one store would delete each other's objects. The home's own folder goes with the home."""
    if owner and settings.object_store:
        raise CannotStart(
            f"The object store belongs to another database. Set CREWMIND_OBJECT_STORE to one of its own. {advice}"
        )


def require_same(recorded: Format, keyring: Keyring, store: str) -> None:
    if recorded.audit_key != keyring.fingerprint:
        raise CannotStart(
            "This database was set up with another audit key. Use the first server's audit.key or CREWMIND_AUDIT_KEY."
        )
    if recorded.object_store != store:
        raise CannotStart(
            "This database keeps its archive and attachments in another object store. "
            "Set CREWMIND_OBJECT_STORE to the one that the first server uses."
        )
