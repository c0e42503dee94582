"""What masking changes in the public data sets, what it catches, and how its time grows. It needs no server."""

import argparse
import json
import random
import re
import string
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.datasets import DATA
from benchmarks.running import table
from crewmind.nlp.text.terms import terms
from crewmind_client.credentials import mask, masks_in

_IDENTIFIER = re.compile(r"(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{16,}", re.ASCII)
NEAR_MISSES: tuple[str, ...] = (
    "eyJ",
    "://a:",
    "aws key ",
    "-----BEGIN PRIVATE KEY----- a: ",
    "M-",
    "sk-",
    "AKIA" + "0" * 16 + " ",
)
NEAR_MISSES += ("token=", 'password: "')
FRAMES = (
    "Run it with DB_PASSWORD={} today",
    "mysql --password={} -h db",
    'connect(password="{}")',
    '{{"apiToken": "{}"}}',
    "db:\n  password: {}\n",
    "client_secret = {}",
    "The password is {}",
)
ALPHABETS = {
    "Hexadecimal": "0123456789abcdef",
    "Letters and digits": string.ascii_letters + string.digits,
    "With symbols": string.ascii_letters + string.digits + "!@#$%^&*()-_+=",
    "Small letters": string.ascii_lowercase,
}


def caught(frame: str, alphabet: str, tries: int = 1_000) -> float:
    """The percentage of random passwords, of 8 to 24 characters, that are masked whole."""
    chance = random.Random(0)
    passwords = ("".join(chance.choices(alphabet, k=chance.randint(8, 24))) for _ in range(tries))
    return 100 * sum(mask(frame.format(each)) == frame.format("[masked:secret]") for each in passwords) / tries


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def texts_of(folder: Path) -> list[str]:
    return [text for file in sorted(folder.glob("*.json")) for text in strings(json.loads(file.read_bytes()))]


def seconds(work: Callable[[str], object], texts: list[str], repeats: int = 5) -> float:
    return min(timeit.repeat(lambda: list(map(work, texts)), timer=time.process_time, repeat=repeats, number=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    rows = []
    for folder in sorted(filter(Path.is_dir, parser.parse_args().data.iterdir())):
        texts = texts_of(folder)
        changed = [masked for text in texts if (masked := mask(text)) != text]
        kinds = Counter(kind for text in changed for kind in masks_in(text))
        identifiers = sum(len(_IDENTIFIER.findall(text)) for text in texts)
        share = 100 * seconds(mask, texts) / seconds(terms, texts, repeats=1)
        rows.append((folder.name, len(texts), sum(map(len, texts)), identifiers, len(changed), share, str(dict(kinds))))
    print(table(("Set", "Strings", "Characters", "Long ids", "Changed", "Time, % of stemming", "Kinds"), rows))
    catches = [(repr(frame), *(caught(frame, each) for each in ALPHABETS.values())) for frame in FRAMES]
    print(table(("Caught, %", *ALPHABETS), catches))
    growth = [
        (
            each.strip(),
            seconds(mask, [each * (2_000_000 // len(each))]) / seconds(mask, [each * (200_000 // len(each))]),
        )
        for each in NEAR_MISSES
    ]
    print(table(("Repeated", "Time for ten times the text"), growth))


if __name__ == "__main__":
    main()
