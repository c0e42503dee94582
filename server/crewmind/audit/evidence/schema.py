"""Signed evidence."""

from typing import Annotated

import strawberry
from strawberry.scalars import Base64

from crewmind.audit.evidence.service import Evidence, Request
from crewmind.audit.schema import AuditHeadInput, ShowPrivate, Since, Until
from crewmind.auth.view import Info
from crewmind.core.inputs import parsed
from crewmind.core.schema import arg, given, resolves


@strawberry.type
class EvidenceQueries:
    @resolves("Auditor only. A signed zip file about one memory, retraction, agent or erasure. Each use is logged.")
    async def evidence(
        self,
        info: Info,
        memory: Annotated[strawberry.ID | None, arg("This memory's story.")] = None,
        retraction: Annotated[strawberry.ID | None, arg("What this retraction reached.")] = None,
        agent: Annotated[str | None, arg("What this agent did and read, by its name.")] = None,
        erasure: Annotated[strawberry.ID | None, arg("That this erasure was carried out, by its receipt's id.")] = None,
        since: Since = None,
        until: Until = None,
        show_private: ShowPrivate = False,
        head: Annotated[AuditHeadInput | None, arg("An earlier head, from which to prove the chain goes on.")] = None,
    ) -> Base64:
        view, topic = info.context.view, given(memory=memory, retraction=retraction, agent=agent, erasure=erasure)
        request = parsed(Request, topic | given(since=since, until=until, show_private=show_private, head=head))
        return Base64(await view.services[Evidence].bundle(view.caller, request))

    @resolves("The Ed25519 key that checks this server's evidence: its DER form, in base64.")
    def evidence_key(self, info: Info) -> str:
        return info.context.view.services[Evidence].public_key()
