"""`mockfidelity api NAME`: print what a real offers."""

from __future__ import annotations

import argparse
import json

from mockfidelity.features.generate import display
from mockfidelity.features.generate.target import find, open_api


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="A module, class, function or member, as in httpx.Response, or boto3:SERVICE.")
    parser.add_argument("--json", action="store_true", help="Print JSON in place of text.")
    parser.add_argument("--adapter", action="append", default=[], help="An adapter's module or file. May be repeated.")


def run(arguments: argparse.Namespace) -> int:
    api = open_api(arguments.adapter)
    document = display.document(api, find(api, arguments.name))
    print(json.dumps(document, indent=2) if arguments.json else display.text(document))
    return 0
