from textwrap import dedent

import pytest
from reading import read, returned

CASES = {
    "many": """
        def send(message): return message
        {calls}
    """.format(calls="; ".join(["send(b'')"] * 40)),
    "overriding": """
        class Base:
            def send(self, message): ...
            def run(self): self.send(b"")
        class Child(Base):
            def send(self, message): return message
    """,
    "inherited constructor": """
        class Child:
            def __init__(self, message): return message
        class Heir(Child): ...
        Heir(b"")
    """,
    "callback": """
        def send(message): return message
        def run(then): then(b"")
        def main(): run(send)
    """,
    "kept callback": """
        def send(message): return message
        class Queue:
            def __init__(self, then): self._handler = then
            def run(self): self._handler(b"")
        def main(): Queue(send)
    """,
}
FUNCTIONS = {"overriding": "Child.send", "inherited constructor": "Child.__init__"}


@pytest.mark.parametrize("case", CASES)
def test_a_parameter_is_what_callers_pass(tmp_path, case):
    assert returned(read(tmp_path, CASES[case]), f"app.{FUNCTIONS.get(case, 'send')}") == ["bytes"]


def test_some_of_many_callers_are_no_proof(tmp_path):
    app = dedent(CASES["many"]) + "def relay(other): send(other)"
    assert returned(read(tmp_path, app), "app.send") == ["bytes?"]
