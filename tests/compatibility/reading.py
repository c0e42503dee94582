"""All that the API shows of what a crew has stored, in a form that can be saved and compared in a later release."""

import json
from collections import defaultdict
from hashlib import sha256

from tests.exports import EVERY_STATUS, export, key_for

# A memory is named by the moment it was written, which is its own and, unlike its id, survives an import.
LINK = "{ createdAt }"
MEMORY = f"""
    content kind status tier origin writtenByModel held subject speaker category tags metadata sources entities
    occurredAt createdAt expiresAt importance stability pinned confidence standing stale needsReview version reason
    space {{ name }} author {{ name }} session {{ startedAt }} attachment {{ url mediaType filename size sha256 }}
    versions {LINK} derivedFrom {LINK} derivatives {LINK} adjacentTurns {LINK}
    lineage {{ depth createdAt author {{ name }} memory {LINK} }} promotions {LINK} retractions {LINK}"""
SESSION = f"""
    externalId subject startedAt lastWriteAt endedAt outcome unfoldedTokens space {{ name }} agent {{ name }}
    turns {{ nodes {LINK} }} episode {LINK} runningSummary {LINK}"""
PROMOTION = f"""
    status reasons independentSources kind subject note createdAt decidedAt content space {{ name }}
    proposer {{ name }} decidedBy {{ name }} memory {LINK} original {LINK} replaces {LINK}"""
RETRACTION = f"createdAt undoneAt reason agent {{ name }} retracted {LINK} quarantined {LINK} correction {LINK}"
SPACE = """
    name type permission policy { minIndependentSources minTrust requireReview } grants { agent { name } permission }
    settings { foldAfterTokens }"""
DOUBTS = f"createdAt role masked suspect exposedTo {LINK} recheckedAgainst {LINK} conflicts {LINK}"
EVENT = "sequence at action memoryId target detail hash agent { name } space { name }"
UNORDERED = (
    *("derivedFrom", "derivatives", "lineage", "retracted", "quarantined", "grants", "spaces"),
    *("exposedTo", "recheckedAgainst", "conflicts", "rechecks", "because", "profile"),
)


def stored(admin):
    """The crew's memories and all that hangs on them, as each member sees it."""
    answers = {"agents": admin.call("agents", "name role trust disabled")}
    for name in ("ada", "bob"):
        member = key_for(admin, name)
        memories = member.memories(MEMORY, statuses=EVERY_STATUS)
        for attachment in filter(None, (each["attachment"] for each in memories)):
            download = member.server.http.get(member.server.url + attachment.pop("url"), headers=member.headers)
            attachment["downloaded"] = sha256(download.content).hexdigest()
        answers[name] = {
            "memories": memories,
            "sessions": member.call("sessions", f"nodes {{ {SESSION} }}")["nodes"],
            "promotions": member.call("promotions", f"nodes {{ {PROMOTION} }}")["nodes"],
            "retractions": member.call("retractions", f"nodes {{ {RETRACTION} }}")["nodes"],
            "spaces": member.call("spaces", SPACE),
        }
    return _sort_links(answers)


def beliefs(admin):
    """What the second format added: doubts and their answers, updates, and profiles. Workers can change them."""
    answers = {}
    for name in ("ada", "bob"):
        member = key_for(admin, name)
        memories = member.memories(DOUBTS, statuses=EVERY_STATUS)
        answers[name] = {
            "memories": [each for each in memories if any(each[field] for field in each.keys() - {"createdAt"})],
            "rechecks": member.call("rechecks", f"memory {LINK} because {LINK}"),
            "profile": member.call("profile", f"text memory {LINK}", subject="kim"),
            "outdated": outdated(member, "Where does Noor work?"),
        }
    return _sort_links(answers)


def outdated(agent, query):
    hits = agent.call("recall", "hits { memory { content } outdatedBy { content } }", query=query, limit=2)["hits"]
    return {hit["memory"]["content"]: hit["outdatedBy"]["content"] for hit in hits if hit["outdatedBy"]}


def history(admin, ada, head):
    """What only a backup holds. Ask before anything else, since reading adds to it."""
    return {
        "receipts": admin.call("receipts", "nodes { at via memoryIds }", agent="bob", first=1000)["nodes"],
        "events": admin.call("events", f"nodes {{ {EVENT} }}", first=head["sequence"])["nodes"],
        "conflicts": ada.call("conflicts", "newer { id } older { id } probability"),
    }


def _sort_links(value, name=None):
    """Sorts the lists whose order can go by ids."""
    if isinstance(value, dict):
        return {key: _sort_links(item, key) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [_sort_links(item) for item in value]
    return sorted(items, key=json.dumps) if name in UNORDERED else items


def assert_exports(admin, lines):
    """Today's export says all that these earlier lines did. It may add new types of line, and new fields."""
    fields = defaultdict(set)
    for line in lines:
        fields[line["type"]] |= line.keys() - {"lastUsedAt"}  # Reading moves it.
    fields["crewmind"].discard("version")

    def known_part(lines):
        known = [line for line in lines if line["type"] in fields]
        return [{name: line.get(name) for name in sorted(fields[line["type"]])} for line in known]

    assert known_part(map(json.loads, export(admin, wholeCrew=True))) == known_part(lines)
