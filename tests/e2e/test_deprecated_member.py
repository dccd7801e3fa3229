APP = """
    from typing import overload
    from typing_extensions import deprecated

    class Store:
        @deprecated("use put")
        def add(self): ...
        def put(self): ...
        @overload
        @deprecated("give a key")
        def get(self): ...
        @overload
        def get(self, key): ...
        def get(self, key=None): ...

    def use(store: Store):
        store.add(), store.put(), store.get("a")
"""
TEST = "import app, unittest.mock\ndef test_it():\n    app.use(unittest.mock.Mock())"


def test_only_a_wholly_deprecated_member_is_reported_and_only_on_request(project):
    assert project.run(app=APP, test=TEST).rules == []
    asked = project.run("-o", "mockfidelity_rules=deprecated-member = warning")
    assert ([(f["rule"], f["member"]) for f in asked.findings], asked.code) == ([("deprecated-member", "add")], 0)
