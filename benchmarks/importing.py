"""The time and peak memory of reading a large export."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import count
from pathlib import Path

TEXT = 'The "stock count" moves to Thursday, and the café’s scanners need new batteries.\n' * 20
TURNS = 10


def chatgpt(number):
    def node(turn):
        author, content = {"role": ("user", "assistant")[turn % 2]}, {"content_type": "text", "parts": [TEXT]}
        message = {"author": author, "create_time": 1.7e9 + number + turn, "content": content, "recipient": "all"}
        return {"id": str(turn), "message": message, "parent": str(turn - 1), "children": [str(turn + 1)]}

    return {"id": f"chat-{number}", "current_node": str(TURNS - 1), "mapping": {n: node(n) for n in range(TURNS)}}


def claude_code(number):
    role, ids = ("user", "assistant")[number % 2], {"uuid": str(number), "parentUuid": str(number - 1)}
    message = {"role": role, "content": [{"type": "text", "text": f"{number} {TEXT}"}]}
    return ids | {
        "type": role,
        "sessionId": f"s{number // 100}",
        "timestamp": "2025-11-03T10:00:05Z",
        "message": message,
    }


def mem0(number):
    return {"id": str(number), "memory": TEXT, "user_id": f"user-{number % 99}", "created_at": "2025-05-02T08:00:00Z"}


FORMATS = {
    "ChatGPT, zipped": (chatgpt, "[", ",", "]"),
    "Claude Code": (claude_code, "", "\n", "\n"),
    "mem0": (mem0, '{"results": [', ",", "]}"),
}


def write(path, size, record, opening, separator, closing):
    with path.open("w") as file:
        written = file.write(opening + json.dumps(record(0)))
        for number in count(1):
            if written >= size:
                break
            written += file.write(separator + json.dumps(record(number)))
        file.write(closing)


def measure(path):
    began, command = time.perf_counter(), [Path(sys.executable).with_name("crewmind"), "import", "--dry-run", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        rows = sum(1 for _ in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{path.name} was not read.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{rows:,} | {time.perf_counter() - began:.0f} | {peak / 1e6:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder, "export.json"), Path(folder, "export.zip")
        write(plain, 0, *FORMATS["mem0"])
        print(f"| One record | {measure(plain)} |", flush=True)
        for name, shape in FORMATS.items():
            write(plain, megabytes * 10**6, *shape)
            if is_zipped := name.endswith("zipped"):
                with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as export:
                    export.write(plain, "conversations.json")
            print(f"| {name} | {measure(packed if is_zipped else plain)} |", flush=True)


if __name__ == "__main__":
    main()
