"""A scripted model on loopback that calls tools: Chat Completions, streamed or not, and Responses."""

import itertools
import json
from contextlib import contextmanager
from dataclasses import dataclass

from tests.loopback import QuietHandler, serving

_numbers = itertools.count()
CUT = object()
"""As a piece of a stream: the connection closes here."""


@dataclass
class Refusal:
    message: str


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{next(_numbers)}", "type": "function", "function": function}


def prompt(body):
    """All the text that a request shows the model."""
    return json.dumps([body.get("instructions"), body.get("messages") or body["input"]], ensure_ascii=False)


class _Handler(QuietHandler):
    def do_POST(self):
        request = json.loads(self.read_body())
        self.server.requests.append(request | {"path": self.path, "headers": self.headers})
        reply = self.server.script(request)
        if isinstance(reply, int):
            return self.send_error(reply)
        if isinstance(reply, Refusal):
            return self.answer(400, {"error": {"message": reply.message}})
        streamed = request.get("stream")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        if not streamed:
            whole = _response(reply) if self.path.endswith("/responses") else _completion(reply)
            return self.wfile.write(json.dumps({"id": "1", "model": request["model"], **whole}).encode())
        self.wfile.write(b'data: {"id": "1", "choices": []}\n\n')
        for delta in _deltas(reply):
            if delta is CUT:
                return None
            self.wfile.write(f"data: {json.dumps({'id': '1', 'choices': [{'index': 0, 'delta': delta}]})}\n\n".encode())
        return self.wfile.write(b"data: [DONE]\n\n")


def _completion(reply):
    message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else {"tool_calls": reply})}
    return {"object": "chat.completion", "choices": [{"index": 0, "finish_reason": "stop", "message": message}]}


def _response(reply):
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        output = [{"type": "message", "id": f"m{next(_numbers)}", "role": "assistant", "content": content}]
    else:
        output = [{"type": "function_call", "call_id": each["id"], **each["function"]} for each in reply]
    return {"object": "response", "status": "completed", "output": [each | {"status": "completed"} for each in output]}


def _deltas(reply):
    for index, piece in enumerate([reply] if isinstance(reply, str) else reply):
        if isinstance(piece, str):
            yield {"content": piece}
        elif piece is CUT or "tool_calls" in piece:
            yield piece
        else:
            name, arguments = piece["function"].values()
            yield {"tool_calls": [{"index": index, "id": piece["id"], "function": {"name": name}}]}
            for part in (arguments[:7], arguments[7:]):
                yield {"tool_calls": [{"index": index, "function": {"arguments": part}}]}


@contextmanager
def scripted_model():
    """Its `script` returns, for a request, text, tool calls, pieces to stream, an HTTP status or a `Refusal`."""
    with serving(_Handler) as model:
        model.requests, model.script = [], lambda request: "Done."
        yield model
