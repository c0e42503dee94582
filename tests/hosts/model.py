"""A model that follows a script, in Anthropic's, OpenAI's and Google's streaming protocols."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from tests.loopback import QuietHandler, serving


class Call(NamedTuple):
    name: str
    input: dict | str


@dataclass
class Model:
    port: int = 0
    script: list = field(default_factory=list)
    """Each step is a text to say, a `Call`, for Codex a tuple of both, or a function to run before the next step."""
    requests: list = field(default_factory=list)

    def next_step(self, request):
        """A request that offers no tools is the host's own, as for a title."""
        if not (request.get("tools") or "input" in request):
            return "A title"
        self.requests.append(json.dumps(request, ensure_ascii=False))
        while self.script and callable(self.script[0]):
            self.script.pop(0)()
        return self.script.pop(0) if self.script else "The script has ended."


@contextmanager
def scripted_model():
    class Handler(QuietHandler):
        def do_POST(self):
            request = json.loads(self.read_body())
            if (protocol := PROTOCOLS.get(self.path.partition("?")[0].replace(":", "/").split("/")[-1])) is None:
                return self.send_error(404)
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            for event in protocol(model.next_step(request)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            return None

    with serving(Handler) as server:
        model = Model(server.server_port)
        yield model


def _anthropic(step):
    id, usage = uuid4().hex, {"input_tokens": 1, "output_tokens": 1}
    if isinstance(step, Call):
        block, reason = {"type": "tool_use", "id": f"toolu_{id}", "name": step.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(step):
    id = uuid4().hex
    yield {"type": "response.created", "response": {"id": id}}
    for part in step if type(step) is tuple else [step]:
        if isinstance(part, Call):
            item = {"type": "custom_tool_call", "call_id": f"call_{id}", "name": part.name, "input": part.input}
        else:
            content = [{"type": "output_text", "text": part}]
            item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id}}


def _google(step):
    part = {"functionCall": {"name": step.name, "args": step.input}} if isinstance(step, Call) else {"text": step}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


PROTOCOLS = {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _google}
