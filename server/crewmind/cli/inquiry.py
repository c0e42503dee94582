"""`crewmind ask`: an auditor's questions."""

import json
from datetime import datetime
from functools import partial
from typing import Annotated, cast

import typer

from crewmind.cli.listing import Listing, Row, listed
from crewmind.cli.remote import Remote, SinceOption, UntilOption, subcommand, time_option
from crewmind_client import enums
from crewmind_client.models import Activity, AuditedMemory, BeliefChange, Finding, Named, SubjectRead, WeakBelief
from crewmind_graph.beliefs import Weakness
from crewmind_graph.records import NEVER

MEMORY = ("Id", "Author", "Space", "Text")

ask = typer.Typer()

AgentArgument = Annotated[str, typer.Argument(help="The agent's name.")]


@subcommand(ask)
@listed
def known_to(
    remote: Remote,
    agent: AgentArgument,
    at: Annotated[datetime | None, time_option("By this time, or else by now.")] = None,
    run: Annotated[str | None, typer.Option(help="Only in this run, by its name, or in this session.")] = None,
) -> Listing[Finding]:
    """What an agent had written or been given by some time, with the status that each had then."""

    def row(memory: Finding) -> Row:
        given_at = next((each.first_at for each in memory.readers if each.agent.name == agent), None)
        statuses = {"Status then": memory.status or "GONE", "Status now": memory.current_status or "GONE"}
        return {**_memory(memory), **statuses, "First given": given_at}

    question = partial(remote.client.known_to, agent, at or NEVER, run=run)
    return Listing(question, ("Written", "First given", "Status then", "Status now", *MEMORY), row)


@subcommand(ask)
@listed
def source_impact(
    remote: Remote,
    source: Annotated[str, typer.Argument(help="As it is cited. A host's name alone means all its site.")],
    whole_site: Annotated[bool, typer.Option("--whole-site", help="Any page of the source's site.")] = False,
) -> Listing[Finding]:
    """What rests on a source, in every space, and who read it."""

    def row(memory: Finding) -> Row:
        readers = ", ".join(reader.agent.name for reader in memory.readers)
        return {**_memory(memory), "Status": memory.status or "GONE", "Read by": readers}

    question = partial(remote.client.source_impact, source, whole_site=whole_site)
    return Listing(question, ("Written", "Status", "Read by", *MEMORY), row)


@subcommand(ask)
@listed
def subject_reads(
    remote: Remote,
    subject: Annotated[str, typer.Argument(help="The subject.")],
    since: SinceOption = None,
    until: UntilOption = None,
) -> Listing[SubjectRead]:
    """Who read anything about a subject in a period."""

    def row(read: SubjectRead) -> Row:
        times = read.times or ("at least once" if read.first_at else "perhaps")
        when = {"First": read.first_at, "Last": read.last_at, "Times": times}
        return {**_memory(read.memory), **when, "Reader": read.agent.name}

    question = partial(remote.client.subject_reads, subject, since=since, until=until)
    return Listing(question, ("Reader", "First", "Last", "Times", *MEMORY), row)


@subcommand(ask)
@listed
def weak_beliefs(
    remote: Remote,
    weakness: Annotated[
        list[Weakness] | None, typer.Option(case_sensitive=False, help="Only those with this. It can be repeated.")
    ] = None,
    trust_below: Annotated[float, typer.Option(help="Trust is low below this.")] = 0.5,
) -> Listing[WeakBelief]:
    """Common memories with no outside source, only one, or only an author of low trust. Most read first."""

    def row(belief: WeakBelief) -> Row:
        support = {"Weaknesses": " ".join(belief.weaknesses), "Sources": belief.outside_sources, "Trust": belief.trust}
        return {**_memory(belief.memory), **support, "Reads": belief.reads}

    wanted = cast("list[enums.Weakness] | None", weakness or None)
    question = partial(remote.client.weak_beliefs, wanted, trust_below=trust_below)
    return Listing(question, ("Reads", "Weaknesses", "Sources", "Trust", *MEMORY), row)


@subcommand(ask)
@listed
def belief_changes(remote: Remote, since: SinceOption = None, until: UntilOption = None) -> Listing[BeliefChange]:
    """What changed in what the crew believes between two times."""

    def row(change: BeliefChange) -> Row:
        event, statuses = change.event, {"Before": change.before or "NONE", "After": change.after or "GONE"}
        memory = _memory(change.memory) if change.memory else {"Id": event.memory_id, "Text": "(erased)"}
        return {**memory, **statuses, "When": event.at, "By": _name(event.agent), "Space": _name(event.space)}

    question = partial(remote.client.belief_changes, since=since, until=until)
    return Listing(question, ("When", "Before", "After", "By", *MEMORY), row)


@subcommand(ask)
@listed
def activity(
    remote: Remote, agent: AgentArgument, since: SinceOption = None, until: UntilOption = None
) -> Listing[Activity]:
    """What an agent did and read in a period, and to what or whom."""

    def row(act: Activity) -> Row:
        cells: Row = {"When": act.at, "Text": "\n".join(map(_text, act.memories))}
        if act.read:
            cells |= {"Action": f"READ_BY_{act.read.via}", "Memories": " ".join(act.read.memory_ids)}
        if event := act.event:
            cells |= {"Action": event.action, "Memories": event.memory_id, "Space": _name(event.space)}
            cells["Target"] = _name(event.target_agent) or event.target
            cells["Detail"] = event.detail and json.dumps(event.detail)
        return cells

    question = partial(remote.client.activity, agent, since=since, until=until)
    return Listing(question, ("When", "Action", "Target", "Space", "Detail", "Memories", "Text"), row)


def _memory(memory: AuditedMemory) -> Row:
    where = {"Author": memory.author.name, "Space": _name(memory.space)}
    return {"Id": memory.id, "Written": memory.created_at, **where, "Text": _text(memory)}


def _text(memory: AuditedMemory) -> str:
    return memory.content or ("(private)" if memory.kind else "(erased)")


def _name(named: Named | None) -> str | None:
    return named.name if named else None
