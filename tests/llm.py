"""An OpenAI-compatible endpoint on loopback that answers from a script."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Endpoint:
    url: str = ""
    requests: list = field(default_factory=list)
    embeddings_left: float = float("inf")
    reply: object = None
    """Takes a chat request's body. Returns the assistant's message, or an HTTP status, perhaps with a message."""


def embedding(text, size=64):
    """A bag of words, so that texts which share some lie near each other."""
    vector = [0.01] * size
    for word in text.lower().replace(".", " ").split():
        vector[hashlib.sha256(word.encode()).digest()[0] % size] += 1
    return vector


@contextmanager
def scripted_endpoint():
    endpoint = Endpoint()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            endpoint.requests.append({"path": self.path, "headers": self.headers, "body": body})
            if "/embeddings" in self.path:
                if endpoint.embeddings_left < len(body["input"]):
                    return self.answer(429, {"error": {"message": "Over quota."}})
                endpoint.embeddings_left -= len(body["input"])
                data = [{"index": n, "embedding": embedding(text)} for n, text in enumerate(body["input"])]
                return self.answer(200, {"data": data[::-1]})
            reply = endpoint.reply(body)
            if isinstance(reply, int | tuple):
                status, message = reply if isinstance(reply, tuple) else (reply, "Scripted.")
                return self.answer(status, {"error": {"message": message}})
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **reply}}
            return self.answer(
                200, {"id": "1", "object": "chat.completion", "model": body["model"], "choices": [choice]}
            )

        def answer(self, status, content):
            with suppress(ConnectionError):  # The caller may have timed out.
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Retry-After-Ms", "1")
                self.end_headers()
                self.wfile.write(json.dumps(content).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield endpoint
        finally:
            server.shutdown()
