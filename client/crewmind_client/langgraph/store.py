"""A `BaseStore` whose items are memories: the text is what is searched, and the metadata holds the value."""

import asyncio
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from langchain_core.tools import StructuredTool
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
)

from crewmind_client import Client, Conflict, Memory, NotFound
from crewmind_client.inputs import MemoryFilter
from crewmind_client.labels import path_tag
from crewmind_client.langgraph.matching import meets, passes
from crewmind_client.langgraph.values import as_lines, current_value, digest
from crewmind_client.references import listed
from crewmind_client.tools import rechecks
from crewmind_client.tools.arguments import json_schema
from crewmind_client.tools.catalogue import ANSWER
from crewmind_client.tools.dispatch import answer_recheck

MOST_HITS = 200
MOST_TAGS = 100
MOST_CHARACTERS = 2_000_000
ATTEMPTS = 20
SUSPECT = "_suspect"
"""The field that is added to a suspect item's value, since the value is all that a model is shown."""

Namespace = tuple[str, ...]
Scored = tuple[Memory, float | None]


class CrewmindStore(BaseStore):
    """`fields` are the paths in a value that a query searches. By default it searches all of it."""

    supports_ttl = True

    def __init__(
        self,
        client: Client,
        *,
        space: str = "private",
        fields: Sequence[str] = (),
        ttl: TTLConfig | None = None,
        asks_rechecks: bool = True,
    ) -> None:
        self._client, self._space, self._fields = client, space, listed(fields, "fields")
        self.ttl_config, self.asks_rechecks = ttl, asks_rechecks
        self.last_asked: int | None = None

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see what was there before the batch, and the last put of a key wins."""
        results: list[Result] = []
        puts: dict[tuple[Namespace, str], PutOp] = {}
        for op in ops:
            if isinstance(op, PutOp):
                puts[op.namespace, op.key] = op
            results.append(None if isinstance(op, PutOp) else self._read(op))
        for put in puts.values():
            self._put(put)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def recheck_tool(self) -> StructuredTool:
        """The tool with which a model answers its rechecks."""

        def answer(**arguments: Any) -> str:
            return answer_recheck(self._client, arguments)

        schema = json_schema(ANSWER.arguments, strict=False)
        return StructuredTool(name=ANSWER.name, description=ANSWER.description, args_schema=schema, func=answer)

    def recheck_prompt(self, namespace_prefix: Namespace = ()) -> str:
        """This agent's first few rechecks, for a prompt, or "". With a prefix they quote only the items under it."""

        def may_show(metadata: Any) -> bool:
            stored = metadata.get("langgraph", {}) if isinstance(metadata, dict) else {}
            return tuple(stored.get("namespace", ()))[: len(namespace_prefix)] == tuple(namespace_prefix)

        return rechecks.pending_text(self._client, may_show)

    def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if isinstance(op, GetOp):
            for memory in self._current(self._key_tag(op.namespace, op.key)):
                self._hand_over([memory], op.refresh_ttl)
                return Item(**_fields(memory))
            return None
        if isinstance(op, SearchOp):
            candidates = self._ranked(op) if op.query and op.query.strip() else self._listed(op)
            found = list(islice(candidates, op.offset, op.offset + op.limit))
            self._hand_over([memory for memory, _ in found], op.refresh_ttl)
            return [SearchItem(**_fields(memory), score=score) for memory, score in found]
        namespaces = {_address(memory)[0] for memory in self._current(self._prefix_tag(()))}
        met = (each for each in namespaces if all(meets(each, condition) for condition in op.match_conditions or ()))
        return sorted({each[: op.max_depth] for each in met})[op.offset : op.offset + op.limit]

    def _hand_over(self, memories: Sequence[Memory], refresh_ttl: bool) -> None:
        """Finding items reads many more than are returned. Only those returned count as given to the thread."""
        self._client._note_reads(memory.id for memory in memories)
        self._refresh(memories if refresh_ttl else [])

    def _listed(self, op: SearchOp) -> Iterator[Scored]:
        memories = self._current(self._prefix_tag(op.namespace_prefix))
        return ((memory, None) for memory in memories if passes(_stored(memory)["value"], op.filter))

    def _ranked(self, op: SearchOp) -> Iterator[Scored]:
        """The server cannot filter by value. Where its best hits are too few, what passes is ranked group by group."""
        seen, aside = set(), self._client._aside()

        def recalled(tags: list[str], limit: int) -> Iterator[Scored]:
            for hit in aside.recall(op.query or "", limit=limit, filter=self._tagged(tags), expand=False):
                if not _is_item(hit.memory):
                    continue
                stored = _stored(hit.memory)
                if stored["indexed"] and passes(stored["value"], op.filter) and _address(hit.memory) not in seen:
                    seen.add(_address(hit.memory))
                    yield hit.memory, hit.score

        wanted = MOST_HITS if op.filter else min(op.offset + op.limit, MOST_HITS)
        yield from recalled([self._prefix_tag(op.namespace_prefix)], wanted)
        rest = [memory for memory, _ in self._listed(op) if _address(memory) not in seen]
        tags = [self._key_tag(*_address(memory)) for memory in rest if _stored(memory)["indexed"]]
        groups = (recalled(tags[start : start + MOST_TAGS], MOST_TAGS) for start in range(0, len(tags), MOST_TAGS))
        yield from sorted(chain.from_iterable(groups), key=lambda each: -(each[1] or 0))
        yield from ((memory, None) for memory in rest if _address(memory) not in seen)

    def _put(self, op: PutOp) -> None:
        for _ in range(ATTEMPTS):
            wanted = self._tagged([self._key_tag(op.namespace, op.key)])
            if op.value is None:
                wanted["statuses"] = ["ACTIVE", "RETRACTED", "QUARANTINED"]
            existing = list(self._client._aside().memories(wanted))
            with suppress(Conflict, NotFound):  # Another writer changed the item first, so look at it again.
                return self._replace(existing, op)
        raise Conflict("The item kept changing while it was being written.")

    def _replace(self, existing: list[Memory], op: PutOp) -> None:
        if op.value is None:
            if existing:
                self._client.forget(existing)
            return
        paths = self._fields if op.index is None else op.index or ()
        value = {name: each for name, each in op.value.items() if (name, each) != (SUSPECT, rechecks.SUSPECT)}
        texts = [text for path in paths for text in get_text_at_path(value, path)] if paths else as_lines(value)
        text = "" if op.index is False else "\n".join(texts).replace("\0", " ").strip()[:MOST_CHARACTERS]
        content = text or f"The LangGraph item {json.dumps([*op.namespace, op.key], ensure_ascii=False)}"
        stored = {
            "namespace": op.namespace,
            "key": op.key,
            "value": value,
            "ttl": op.ttl,
            "indexed": bool(text),
            "digest": digest(content),
        }
        if existing:
            self._revise(existing, content, stored)
            return
        prefixes = [self._prefix_tag(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
        self._client.remember(
            content,
            space=self._space,
            tags=[self._key_tag(op.namespace, op.key), *prefixes],
            metadata={"langgraph": stored},
            ttl_seconds=_seconds(stored),
        )

    def _revise(self, existing: Sequence[Memory], content: str, stored: Mapping[str, Any]) -> None:
        """Writers that raced for a new key left several memories, of which the first goes on."""
        first, *others = existing
        if not all(each.can_change for each in others):
            self._client.forget(others, dry_run=True)  # The server refuses it, and says why.
        self._client.revise(
            first,
            content,
            metadata={"langgraph": stored},
            occurred_at=first.occurred_at,  # It is the item's `created_at`.
            ttl_seconds=_seconds(stored) or 0,
        )
        if others:
            with suppress(NotFound):  # One expired, or another writer removed it.
                self._client.forget(others)

    def _refresh(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            if memory.expires_at and memory.can_change:
                with suppress(NotFound):  # It has just expired, or been deleted.
                    self._client.mark(memory, ttl_seconds=_seconds(_stored(memory)))

    def _current(self, tag: str) -> Iterator[Memory]:
        """Most recently written first. Two writers that raced for a new key leave two memories: the later counts."""
        seen = set()
        for memory in self._client._aside().memories(self._tagged([tag]), order="LAST_RECORDED"):
            if _is_item(memory) and _address(memory) not in seen:
                seen.add(_address(memory))
                yield memory

    def _tagged(self, tags: list[str]) -> MemoryFilter:
        return {"spaces": [self._space], "tags": tags}

    def _key_tag(self, namespace: Namespace, key: str) -> str:
        return path_tag("langgraph", self._client.subject, namespace, key)

    def _prefix_tag(self, prefix: Namespace) -> str:
        return path_tag("langgraph", self._client.subject, prefix)


def _stored(memory: Memory) -> dict[str, Any]:
    stored: dict[str, Any] = memory.metadata["langgraph"]
    return stored | {"value": current_value(stored, memory.content)} if memory.content_available else stored


def _is_item(memory: Memory) -> bool:
    """It is one no longer if a revision replaced its metadata."""
    return isinstance(memory.metadata, dict) and "langgraph" in memory.metadata


def _seconds(stored: Mapping[str, Any]) -> int | None:
    return None if stored["ttl"] is None else math.ceil(stored["ttl"] * 60) or 1


def _address(memory: Memory) -> tuple[Namespace, str]:
    stored = _stored(memory)
    return tuple(stored["namespace"]), stored["key"]


def _fields(memory: Memory) -> dict[str, Any]:
    namespace, key = _address(memory)
    times = {"created_at": memory.occurred_at, "updated_at": memory.created_at}
    value = _stored(memory)["value"] | ({SUSPECT: rechecks.SUSPECT} if memory.suspect else {})
    return {"namespace": namespace, "key": key, "value": value, **times}
