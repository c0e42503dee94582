"""The `crewmind-chat` command."""

import argparse
import getpass
import importlib.util
import os
import secrets
import socket
import sys
from pathlib import Path

from crewmind_client import Client, CrewmindError, InvalidInput
from crewmind_client.chat.users import Users

CONFIG = """# Written by crewmind-chat at each start.
[project]
allow_origins = []

[features]
edit_message = false
user_message_markdown = false

[features.spontaneous_file_upload]
enabled = false

[UI]
name = "Crewmind"
cot = "full"
confirm_new_chat = false

[meta]
generated_by = "2.12.0"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="A chat assistant that remembers each user across threads.")
    parser.add_argument("--model", help="the model, or on Azure the deployment (default: CREWMIND_CHAT_MODEL)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--home", type=Path, default=Path("~/.crewmind-chat"), help="its folder (default: %(default)s)")
    parser.add_argument(
        "--fold-after", type=int, metavar="TOKENS", help="summarise a thread's old turns past this size"
    )
    parser.add_argument(
        "--patience", type=float, metavar="SECONDS", help="how long the model may be silent (default: 60)"
    )
    parser.add_argument("--add-user", metavar="NAME", help="add a user or change a password, and exit")
    options = parser.parse_args()
    try:
        home = options.home.expanduser().resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        users = Users(home / "users.json")
        if options.add_user is not None:
            _add_user(users, options.add_user)
        else:
            _serve(options, home, users)
    except (CrewmindError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _add_user(users: Users, name: str) -> None:
    password = getpass.getpass(f"Password for {name}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    users.set_password(name, password)
    print(f"{name} can now log in.")


def _serve(options: argparse.Namespace, home: Path, users: Users) -> None:
    if not users:
        if not sys.stdin.isatty():
            raise InvalidInput("Nobody can log in yet. Add a user with `crewmind-chat --add-user NAME`.")
        _add_user(users, input("Name of the first user: "))
    if not importlib.util.find_spec("chainlit"):
        raise InvalidInput('The chat needs its extra. In a checkout of Crewmind: pip install "./client[chat]"')
    from dotenv import load_dotenv

    from crewmind_client.chat.assistant import PATIENCE_SECONDS
    from crewmind_client.chat.provider import llm_from_environment

    load_dotenv(".env")
    if not (model := options.model or os.environ.get("CREWMIND_CHAT_MODEL")):
        raise InvalidInput("Name the model with --model or CREWMIND_CHAT_MODEL.")
    llm = llm_from_environment()
    with Client() as client:
        client.viewer()
        if options.fold_after is not None:
            client.set_space_settings("private", fold_after_tokens=options.fold_after)
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    with socket.create_server((options.host, options.port), family=family) as listener:
        _prepare_chainlit(home)
        from crewmind_client.chat.app import serve  # Chainlit reads its folder and settings when it is imported.

        serve(listener, llm, model, users, options.patience or PATIENCE_SECONDS)


def _prepare_chainlit(home: Path) -> None:
    (home / ".chainlit").mkdir(exist_ok=True)
    (home / ".chainlit" / "config.toml").write_text(CONFIG)
    (home / "chainlit.md").write_text(
        'I remember what you tell me, from one chat to the next. Say "forget that" to erase.'
    )
    secret = home / "login.key"
    if not secret.exists():
        secret.touch(mode=0o600)
        secret.write_text(secrets.token_hex(32))
    os.environ.update(
        CHAINLIT_APP_ROOT=str(home), CHAINLIT_AUTH_SECRET=secret.read_text(), CHAINLIT_ENV_FILE=os.devnull
    )
    for name in ("DATABASE_URL", "LITERAL_API_KEY"):  # Chainlit would copy every thread there, out of erasure's reach.
        os.environ.pop(name, None)
