"""An OpenAI-compatible endpoint on loopback that answers from a script."""

import hashlib
import json
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.loopback import QuietHandler, serving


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

    class Handler(QuietHandler):
        def do_POST(self):
            body = json.loads(self.read_body())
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

    with serving(Handler) as server:
        endpoint.url = server.url
        yield endpoint
