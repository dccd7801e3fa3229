import subprocess
import sys

import griffe
from reading import read, scope_at

APP = """
import sys
from typing import overload
from elsewhere import imported

class Client:
    def __init__(self):
        def callback(reply): ...
    async def get(self, url, *, timeout=1): ...
    @property
    def closed(self): ...
    @closed.setter
    def closed(self, value): ...
    @overload
    def read(self): ...
    @overload
    def read(self, size): ...
    if sys.platform == "no such platform":
        def get(self, handle): ...
        def detach(self): ...

def test_it():
    from functools import cached_property as lazy
    if True:
        class Fake(Client):
            @lazy
            def size(self): ...
    def stub(url): ...

@imported.setter
def imported(value): ...
"""


def test_scopes_give_griffes_objects(tmp_path):
    api = read(tmp_path, APP)
    client = scope_at(api, "app.Client").declared
    assert scope_at(api, "app").declared.members["Client"] is client
    assert set(client.members) == {"__init__", "get", "closed", "read"}
    assert [parameter.name for parameter in client.members["get"].parameters] == ["self", "url", "timeout"]
    assert "async" in scope_at(api, "app.Client.get").declared.labels
    assert scope_at(api, "app.Client.closed").declared.labels == {"property", "writable"}
    assert len(client.members["read"].overloads) == 2


def test_definitions_inside_functions(tmp_path):
    api = read(tmp_path, APP)
    fake = scope_at(api, "app.test_it.Fake").declared
    assert (fake.path, fake.bases[0].canonical_path) == ("app.test_it.Fake", "app.Client")
    assert "property" in scope_at(api, "app.test_it.Fake.size").declared.labels
    assert isinstance(scope_at(api, "app.test_it.stub").declared, griffe.Function)
    assert scope_at(api, "app.Client.__init__.callback").declared.path == "app.Client.__init__.callback"


def test_definitions_that_griffe_passes_over_can_still_be_asked_for(tmp_path):
    api = read(tmp_path, APP)
    assert scope_at(api, "app.Client.detach").declared.path == "app.Client.detach"
    assert "detach" not in scope_at(api, "app.Client").declared.members
    assert scope_at(api, "app.imported").declared.parameters[0].name == "value"


def test_what_rules_import_does_not_import_griffe():
    code = "import sys, mockfidelity.api.describe, mockfidelity.api.reals; sys.exit('griffe' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
