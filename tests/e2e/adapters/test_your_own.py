"""Adapters that users write."""

import re
from textwrap import dedent

from mockfidelity import adapters

STORE = """
    class Column:
        pass
    class Mapping(type):
        pass
    class Table(metaclass=Mapping):
        pass
"""
APP = """
    import store
    class Song(store.Table):
        title = store.Column()
    def show(song: Song):
        return song.title.upper(), song.name
"""
TEST = "import app, unittest.mock\ndef test_show():\n    app.show(unittest.mock.Mock())"


def test_the_documented_adapter_reads_fields_from_source(project):
    adapter = dedent(re.search(r"# store_adapter.py\n(.*?)\n`declared`", adapters.__doc__, re.DOTALL)[1])
    project.write({"store_adapter.py": adapter, "lib/site-packages/store.py": STORE})
    options = ("-o", "pythonpath=. lib/site-packages", "-o", "mockfidelity_adapters=store_adapter")
    result = project.run(*options, app=APP, test=TEST)
    assert [finding["message"] for finding in result.findings] == ["app.Song.name does not exist"]
    assert sorted(use["verdict"] for use in result.report["uses"]) == ["faithful", "faithful", "unfaithful"]


def test_a_broken_adapter_is_reported_and_the_run_goes_on(project):
    project.write({"adapter.py": "raise RuntimeError('no good')"})
    result = project.run(
        "-o",
        "mockfidelity_adapters=adapter.py",
        app="import httpx\ndef up(reply: httpx.Response):\n    return reply.ok",
        test="import app, unittest.mock\ndef test_up():\n    app.up(unittest.mock.Mock())",
    )
    assert result.rules == ["invented-attribute"]
    assert "adapter.py could not be loaded" in result.output
