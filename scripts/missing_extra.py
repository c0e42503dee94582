"""Prints the extra that `crewmind serve` would lack, given the same arguments."""

import argparse
from contextlib import suppress

from crewmind.core.errors import CannotStart
from crewmind.core.settings import load_settings
from crewmind.nlp.models.loading import lacking_runtime

parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
parser.add_argument("--home", nargs="?")
parser.add_argument("--config", nargs="?")

with suppress(CannotStart):  # The server says what is wrong with its settings.
    if lacking_runtime(load_settings(**vars(parser.parse_known_args()[0]))):
        print("sentence-transformers")
