"""Slack's export: a file for each day of each channel, and the lists of members and channels at its top."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from crewmind.transfer.files.formats.shapes import Shape, shaped
from crewmind.transfer.files.rows import Row, turn
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import EVENTS, MEDIA

NAME = "Slack's export"

_SAID = ("", "bot_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment", "me_message")
"""The other subtypes are notices, such as that somebody joined."""
_MARKUP = re.compile(r"<((?:[@#!]|[a-z]+:)[^<>|]+)(?:\|([^<>]*))?>")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_CLOSED_LISTS, _CLOSED_MARKS = ("groups", "dms", "mpims"), ("is_private", "is_im", "is_mpim")
_DIRECT = re.compile(r"D[A-Z0-9]{8,}|mpdm-.*")
"""The folder of a direct message, for where its list is missing."""


class Profile(Shape):
    real_name: str = ""
    display_name: str = ""
    name: str = ""

    @property
    def best(self) -> str:
        return self.real_name.strip() or self.display_name.strip() or self.name.strip()


class Listed(Profile):
    """A member or a channel."""

    id: str
    profile: Profile = Profile()


class Attachment(Shape):
    text: str = ""
    fallback: str = ""


class Message(Shape):
    ts: str
    thread_ts: str = ""
    subtype: str = ""
    text: str = ""
    user: str = ""
    username: str = ""
    bot_id: str = ""
    user_profile: Profile = Profile()
    bot_profile: Profile = Profile()
    attachments: list[Attachment] = []
    blocks: list[Any] = []
    files: list[Any] = []


def recognises(item: dict[str, Any]) -> bool:
    history = item.get("messages")  # As the API's conversations.history gives them.
    first = history[0] if isinstance(history, list) and history and isinstance(history[0], dict) else item
    return _is_listed(item) or (first.get("type") == "message" and "ts" in first and "role" not in first)


def read(source: Source) -> Iterator[Row]:
    names = source.shared.names
    for place, value in _values(source):
        if _is_listed(value):
            listed = shaped(Listed, place, value)
            names[listed.id] = listed.profile.best or listed.best
            if source.path.stem in _CLOSED_LISTS or any(map(value.get, _CLOSED_MARKS)):
                source.shared.closed.update(filter(None, (listed.id, listed.name)))
            source.leave_out("entries in the lists of members and channels")
        elif (message := shaped(Message, place, value)).user_profile.best:
            names.setdefault(message.user, message.user_profile.best)
    channel = source.path.parent.name if _DAY.fullmatch(source.path.stem) else ""
    is_closed = channel in source.shared.closed or bool(_DIRECT.fullmatch(channel))
    day = None
    for place, value in _values(source):
        if _is_listed(value):
            continue
        message = shaped(Message, place, value)
        if message.subtype not in _SAID:
            source.leave_out(EVENTS)
            continue
        if is_closed and source.shared.is_for_others:
            source.leave_out("direct messages and private channels, which go only to a private space")
            continue
        day = day or f"slack-day-{message.ts}"
        source.leave_out(MEDIA, len(message.files))
        attached = (each.text or each.fallback for each in message.attachments)
        text = message.text or "\n".join([*_texts_in(message.blocks), *attached])
        speaker = names.get(message.user) or message.username or message.bot_profile.best
        yield from turn(
            source,
            place,
            f"slack-thread-{message.thread_ts}" if message.thread_ts else day,
            _legible(text, names),
            message.ts,
            origin=message.ts,
            speaker=speaker or message.user or message.bot_id,
            role="TOOL" if message.bot_id or message.subtype == "bot_message" else "USER",
            tags=[channel] if channel else [],
        )


def _values(source: Source) -> Iterator[tuple[str, Any]]:
    for place, value, _ in source.records():
        if isinstance(value, dict) and isinstance(value.get("messages"), list):
            yield from reversed([(f"{place}, message {n}", each) for n, each in enumerate(value["messages"], 1)])
        else:
            yield place, value


def _texts_in(block: object) -> Iterator[str]:
    """A person's blocks repeat the text. An app may send only blocks."""
    if isinstance(block, dict) and isinstance(block.get("text"), str):
        yield block["text"]
    elif isinstance(block, dict | list):
        for each in block.values() if isinstance(block, dict) else block:
            yield from _texts_in(each)


def _is_listed(value: object) -> bool:
    marks = ("profile", "is_general", "is_archived", "purpose")
    if not isinstance(value, dict):
        return False
    return {"id", "created", "members"} <= value.keys() or (
        {"id", "name"} <= value.keys() and any(each in value for each in marks)
    )


def _legible(text: str, names: Mapping[str, str]) -> str:
    def plain(markup: re.Match[str]) -> str:
        target, label = markup[1], markup[2]
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label and not target.endswith(label) else label or target

    return _MARKUP.sub(plain, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
