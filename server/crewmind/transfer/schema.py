"""Export and import."""

import strawberry

from crewmind.auth.view import View
from crewmind.core.schema import PageInfo, doc, resolves
from crewmind.memories.schema import deliver
from crewmind.store.receipts import Via
from crewmind.transfer import exporting, importing
from crewmind.transfer.exporting import Exporter
from crewmind.transfer.importing import Importer, Result
from crewmind.transfer.presence import Presence, Presences, Search

strawberry.enum(Presence, description="Whether something is new, is there already, or has been erased or has expired.")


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
    async def export(self, view: View, request: exporting.ExportRequest) -> ExportPage:
        exported = await view.services[Exporter].export(view.caller, request)
        deliver(view, exported.memories, Via.EXPORT)
        return ExportPage(lines=list(exported.page.items), page_info=PageInfo.of(exported.page))

    @resolves(
        "What became of each, in order. What was erased in any space that the caller reads is ERASED, and for the "
        "private space, what any of those holds is PRESENT."
    )
    async def presence(self, view: View, search: Search) -> list[Presence]:
        return await view.services[Presences].find(view.caller, search)


@strawberry.type
class TransferMutations:
    @resolves("Admin only. Stores lines of an export, in order, all or none. Sending a line again adds nothing.")
    async def import_records(self, view: View, batch: importing.Batch) -> ImportResult:
        counts = await view.services[Importer].import_lines(view.caller, batch)
        return ImportResult(**{result.value: counts[result] for result in Result})
