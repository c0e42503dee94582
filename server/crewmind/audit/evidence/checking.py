"""Checks a bundle with nothing but a public key."""

import json
from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise
from typing import BinaryIO, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from crewmind.audit.chain import ChainHead, PublicEvent, leaf_of
from crewmind.audit.evidence import archive
from crewmind.audit.evidence.documents import PROOF, RECORDS, Proof, Records, Stretch, Topic
from crewmind.audit.evidence.envelope import Invalid
from crewmind.core import merkle
from crewmind.core.digests import read_digest, receipt_hash
from crewmind.store.actions import Action

Links = dict[tuple[str, int], tuple[datetime, str]]
"""By agent and number: a receipt's time, and the digest of what was read."""


class Checked(NamedTuple):
    records: Records
    head: ChainHead


def check(file: BinaryIO, key: Ed25519PublicKey, kept: ChainHead | None = None) -> Checked:
    """Raises `Invalid`. With a head that was `kept` elsewhere, the bundle's chain must go on from that."""
    files = archive.unpacked(key, file)
    try:
        records, proof = Records.model_validate_json(files[RECORDS]), Proof.model_validate_json(files[PROOF])
        events = _proven_events(records, proof, kept)
        _check_receipts(records, proof, _proven_links(proof, events))
    except (LookupError, TypeError, ValueError) as error:
        raise Invalid(PROOF, f"it or {RECORDS} lacks something that the check needs.") from error
    return Checked(records, proof.head)


def _proven_events(records: Records, proof: Proof, kept: ChainHead | None) -> dict[int, PublicEvent]:
    events: dict[int, PublicEvent] = {}
    for event in (*records.events, *proof.events):
        if event.sequence in events or not 0 < event.sequence <= proof.head.sequence:
            raise Invalid(RECORDS, f"event {event.sequence} is there twice, or lies outside the chain.")
        events[event.sequence] = event
    leaves = {number - 1: leaf_of(records.about.crew, number, event) for number, event in events.items()}
    subtrees = {(start, end): bytes.fromhex(hash) for start, end, hash in proof.subtrees}

    def leads_to(head: ChainHead) -> bool:
        root = merkle.root_from(head.sequence, leaves, subtrees).hex()
        return (events[head.sequence].hash, root) == (head.hash, head.root)

    if not leads_to(proof.head):
        raise Invalid(PROOF, "the events are not those of the chain whose head it gives.")
    if kept and kept.sequence not in events:
        raise Invalid(PROOF, f"it has no proof for the head at event {kept.sequence}. Export it with that --head.")
    if kept and not leads_to(kept):
        raise Invalid(PROOF, f"its chain does not go on from the head at event {kept.sequence}.")
    return events


def _proven_links(proof: Proof, events: Mapping[int, PublicEvent]) -> Links:
    links: Links = {}
    for stretch in proof.stretches:
        number, hash = stretch.first - 1, stretch.previous
        for at, read in stretch.links:
            number += 1
            hash = receipt_hash(hash, stretch.agent, number, at, read)
            links[stretch.agent, number] = at, read
        anchor = events[stretch.anchor]
        if anchor.action != Action.READS_ANCHORED or _heads(anchor).get(stretch.agent) != [number, hash]:
            raise Invalid(PROOF, f"event {stretch.anchor} does not anchor receipts {stretch.first} to {number}.")
    return links


def _check_receipts(records: Records, proof: Proof, links: Links) -> None:
    about, shown = records.about, set()
    for receipt in records.receipts:
        if receipt.number is not None:
            shown.add(place := (receipt.agent, receipt.number))
            if links.get(place) != (receipt.at, read_digest(receipt.via, receipt.memories, receipt.occasion)):
                raise Invalid(RECORDS, f"receipt {receipt.number} of agent {receipt.agent} is not in its chain.")
    if about.topic is Topic.AGENT and about.since and about.until:
        if not all(_follows(earlier, later) for earlier, later in pairwise(proof.stretches)):
            raise Invalid(PROOF, "the agent's chain of receipts has a gap.")
        for (agent, number), (at, _) in links.items():
            if about.since <= at < about.until and (agent, number) not in shown:
                raise Invalid(RECORDS, f"receipt {number} falls in the period, and is left out.")


def _follows(earlier: Stretch, later: Stretch) -> bool:
    return (later.agent, later.first) == (earlier.agent, earlier.first + len(earlier.links))


def _heads(anchor: PublicEvent) -> dict[str, list[object]]:
    return dict(json.loads(anchor.detail or "")["heads"])
