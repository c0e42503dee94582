"""A Hugging Face hub on loopback."""

import hashlib
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.loopback import QuietHandler, serving

COMMIT = "c" * 40
"""Where every main branch is."""


@dataclass
class Hub:
    url: str = ""
    files: dict = field(default_factory=dict)
    """Contents by repository, revision and file name. Any other request is refused."""
    refusal: int = 403
    requests: list = field(default_factory=list)


@contextmanager
def loopback_hub():
    hub = Hub()

    class Handler(QuietHandler):
        def do_HEAD(self):
            repository, _, rest = self.path[1:].partition("/resolve/")
            revision, _, filename = rest.partition("/")
            hub.requests.append(self.path)
            content = hub.files.get((repository, revision, filename), b"")
            self.send_response(200 if content else hub.refusal)
            self.send_header("X-Repo-Commit", COMMIT if revision == "main" else revision)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with serving(Handler) as server:
        hub.url = server.url
        yield hub
