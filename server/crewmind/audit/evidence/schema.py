"""Signed evidence."""

import strawberry
from strawberry.scalars import Base64

from crewmind.audit.evidence.service import Evidence, Request
from crewmind.auth.view import View
from crewmind.core.schema import resolves


@strawberry.type
class EvidenceQueries:
    @resolves("Auditor only. A signed zip file about one memory, retraction, agent or erasure. Each use is logged.")
    async def evidence(self, view: View, request: Request) -> Base64:
        return Base64(await view.services[Evidence].bundle(view.caller, request))

    @resolves("The Ed25519 key that checks this server's evidence: its DER form, in base64.")
    def evidence_key(self, view: View) -> str:
        return view.services[Evidence].public_key()
