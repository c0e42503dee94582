"""Export and import."""

from typing import Annotated

import strawberry

from crewmind.auth.view import Info
from crewmind.core.inputs import parsed
from crewmind.core.schema import After, PageInfo, arg, doc, given, optional, resolves
from crewmind.memories.schema import deliver
from crewmind.store.receipts import Via
from crewmind.transfer import exporting, importing
from crewmind.transfer.exporting import Exporter
from crewmind.transfer.importing import Importer, Result
from crewmind.transfer.presence import Presence, Presences, Search

strawberry.enum(Presence, description="Whether something is new, is there already, or has been erased or has expired.")


@strawberry.input(description="Something that is about to be written.")
class SoughtInput:
    identity: str = doc("As in `MemoryInput`.")
    subject: str | None = optional("Whom it is about.")
    idempotency_key: str | None = optional("A key that this agent may have written it with, in place of the identity.")


@strawberry.type(description="One page of an export.")
class ExportPage:
    lines: list[str] = doc("JSON objects, one for each line of the file. A line that is no memory may come again.")
    page_info: PageInfo = doc("Where this page ends.")


@strawberry.type(description="What became of the memories among an import's lines.")
class ImportResult:
    added: int = doc("How many were stored.")
    present: int = doc("How many the crew had already.")
    erased: int = doc("How many the crew once had. They stay erased.")
    removed: int = doc("How many were erased here, because the export says that they or what they quote were erased.")


@strawberry.type
class TransferQueries:
    @resolves("What the caller may read, as JSON Lines, with versions, lineage, times, cold text and attachments.")
    async def export(
        self,
        info: Info,
        subject: Annotated[str | None, arg("Only this subject's memories and sessions.")] = None,
        space: Annotated[str | None, arg("Only this space's.")] = None,
        whole_crew: Annotated[
            bool, arg("Auditor only: also the spaces that the caller cannot read. Each such memory is logged.")
        ] = False,
        first: Annotated[int, arg("The most erasures, the most sessions and the most memories on the page.")] = 500,
        after: After = None,
    ) -> ExportPage:
        view, wanted = info.context.view, given(subject=subject, space=space, whole_crew=whole_crew)
        request = parsed(exporting.ExportRequest, wanted | given(first=first, after=after))
        exported = await view.services[Exporter].export(view.caller, request)
        deliver(view, exported.memories, Via.EXPORT)
        return ExportPage(lines=list(exported.page.items), page_info=PageInfo.of(exported.page))

    @resolves(
        "What became of each, in order. What was erased in any space that the caller reads is ERASED, and for the "
        "private space, what any of those holds is PRESENT."
    )
    async def presence(
        self,
        info: Info,
        of: Annotated[list[SoughtInput], arg("Up to 500.")],
        space: Annotated[str, arg("Where they would go.")] = "private",
    ) -> list[Presence]:
        view = info.context.view
        return await view.services[Presences].find(view.caller, parsed(Search, given(of=of, space=space)))


@strawberry.type
class TransferMutations:
    @resolves("Admin only. Stores lines of an export, in order, all or none. Sending a line again adds nothing.")
    async def import_records(
        self,
        info: Info,
        lines: Annotated[list[str], arg("Up to 500 lines.")],
        first_line: Annotated[int, arg("The number that errors give the first of them.")] = 1,
    ) -> ImportResult:
        batch = parsed(importing.Batch, given(lines=lines, first_line=first_line))
        counts = await info.context.view.services[Importer].import_lines(info.context.view.caller, batch)
        return ImportResult(**{result.value: counts[result] for result in Result})
