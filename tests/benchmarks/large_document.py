"""Measure what a 10 MB OpenAPI document adds to a checked run, as JSON and as YAML, cold and warm.

python tests/benchmarks/large_document.py
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

SIZE, REPEATS = 10_000_000, 3
APP = "def name(client): return client.get('https://big.test/things9/1').json()['field0']"
TEST = """
import httpx, app
def test_name():
    app.name(httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200, json={"field0": ""}))))
"""
WRITERS = {
    "json": lambda content: json.dumps(content, indent=2),
    "yaml": lambda content: yaml.dump(content, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)),
}


def document(operations):
    paths, schemas = {}, {}
    for n in range(operations):
        fields = {
            f"field{i}": {"type": "string", "description": f"What thing {n} calls its part {i}."} for i in range(20)
        }
        schemas[f"Thing{n}"] = {"type": "object", "properties": fields}
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/Thing{n}"}}}
        paths[f"/things{n}/{{id}}"] = {"get": {"responses": {"200": {"description": "OK", "content": content}}}}
    servers = [{"url": "https://big.test"}]
    return {"openapi": "3.0.3", "servers": servers, "paths": paths, "components": {"schemas": schemas}}


def seconds(folder, name, is_cold):
    """Return processor time, which other work on the machine disturbs least."""
    if is_cold:
        shutil.rmtree(folder / ".pytest_cache", ignore_errors=True)
    command = [sys.executable, "-m", "pytest", "-p", "mockfidelity", "-o", f"mockfidelity_openapi={name}"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=True)
    assert (" 0 unverified; " in done.stdout) == bool(name), done.stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def best(folder, name):
    return [min(seconds(folder, name, is_cold) for _ in range(REPEATS)) for is_cold in (True, False)]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "app.py").write_text(APP)
        (folder / "test_app.py").write_text(TEST)
        plain = best(folder, "")
        for suffix, write in WRITERS.items():
            size = (folder / f"big.{suffix}").write_text(write(document(SIZE * 100 // len(write(document(100))))))
            cold, warm = (spent - base for spent, base in zip(best(folder, f"big.{suffix}"), plain, strict=True))
            print(f"{size / 1e6:.1f} MB of {suffix}: cold {cold:+.2f} s, warm {warm:+.2f} s")


if __name__ == "__main__":
    main()
