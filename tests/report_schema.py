"""The published schema of the JSON report."""

import json
from functools import cache
from importlib import resources

from jsonschema import Draft202012Validator


@cache
def validator():
    schema = resources.files("mockfidelity.report").joinpath("schema.json")
    return Draft202012Validator(json.loads(schema.read_bytes()))


def valid_report(path):
    """Read a JSON report, and hold it to the published schema."""
    report = json.loads(path.read_bytes())
    validator().validate(report)
    return report
