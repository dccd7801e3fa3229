"""Patches that missed or leaked. A test's line says what is expected of it, and any other finding is wrong."""

import re
from textwrap import dedent

FILES = {
    "pkg/__init__.py": "",
    "pkg/prices.py": "def price(): return 1",
    "pkg/store.py": """
        class Store:
            def get(self): return 1
        store = Store()
    """,
    "other.py": "from os import getcwd\ndef here(): return getcwd()",
    "facade.py": "from pkg.prices import price",
    "app.py": """
        import logging, os, time
        from os import getcwd
        from pkg import prices
        from pkg.store import Store, store
        _clock = time.time
        log, own, hook, client = logging.getLogger("app"), Store(), None, None
        def imported(): return getcwd()
        def both(): return getcwd(), os.getcwd()
        def default(pause=time.sleep): pause(0)
        def logged(): log.debug("")
        def owned(): return own.get()
        def shared(): return store.get()
        def priced(): return prices.price()
        def timed(): return _clock()
        def parent(): return os.getppid()
        def hooked(): return hook()
        def served(): return client.get()
        class Shop:
            store_class = Store
            def open(self): return self.store_class()
        fetch = Store().get
        def fetched(): return fetch()
        plugins, backend = {}, None
        def configure(chosen):
            global backend
            backend = chosen
        def plugged(): return plugins["mail"].send(), backend.send()
    """,
}
TEST = """
    import os, unittest
    from unittest.mock import Mock, patch
    import pytest
    import app, other, prices

    @patch("os.getcwd")  # missed-patch app.getcwd
    def test_from_import(_): app.imported()
    def test_default_argument(monkeypatch):
        monkeypatch.setattr("time.sleep", lambda _: None)  # missed-patch
        app.default()
    def test_made_at_import():
        with patch("logging.getLogger"):  # missed-patch app.log
            app.logged()
        with patch("app.Store"):  # missed-patch app.own
            app.owned()
        with patch("pkg.store.store"):  # missed-patch app.store
            app.shared()
    def test_two_names():
        with patch("prices.price"):  # missed-patch pkg.prices.price
            app.priced()

    def test_classes_members_and_reexports():
        with patch("app.Store"):  # missed-patch
            app.Shop().open()
        with patch.object(app.Store, "get"):  # missed-patch
            app.fetched()
        with patch("facade.price"):  # missed-patch
            app.priced()

    def test_no_miss():
        with patch("os.getcwd"):
            app.both()
        with patch("os.getcwd", wraps=os.getcwd), patch("app.getcwd"):
            app.imported()
        with patch("other.getcwd"), patch("time.sleep"), patch("time.time"):
            app.imported(), app.timed()
        app.default()
    def test_no_new_instance():
        with patch("app.Store") as made:
            app.owned()
        made.assert_not_called()

    class Tidy(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.addClassCleanup(patch.stopall)
            patch("os.getppid").start()
        def test_one(self): app.parent()
        def test_two(self): app.parent()
    @pytest.fixture
    def renewed(): app.client = Mock()
    def test_renewed(renewed): app.served()
    def test_renewed_again(renewed): app.served()

    def test_registers(): app.plugins["mail"] = Mock()  # leaked-patch
    def test_configures(): app.configure(Mock())  # leaked-patch
    def test_plugged(): app.plugged()

    def test_leaves():
        patch("app.os.getppid").start()  # leaked-patch
        patch("app.prices").start()
        app.hook = lambda: 1  # leaked-patch
        app.parent(), app.hooked()
    def test_inherits(): app.parent(), app.hooked()
"""


def test_patches_that_missed_or_leaked(project):
    project.write(FILES)
    result = project.run("-o", "pythonpath=. pkg", test=TEST)
    assert (result.code, result.report["notes"]) == (0, [])
    lines = enumerate(dedent(TEST).lstrip("\n").split("\n"), 1)
    marks = {f"test_app.py:{n}": found[1].split() for n, line in lines if (found := re.search("# (.*)", line))}
    assert {each["used_at"]: [each["rule"], *each["hint"]["names"]] for each in result.findings} == marks
    leak = result.findings[-1]
    assert "test_app.py::test_leaves leaves" in leak["message"]
    assert leak["tests"] == ["test_app.py::test_leaves", "test_app.py::test_inherits"]


def test_a_patch_of_an_inherited_method_is_not_for_the_base(project):
    app = """
        class Direct:
            def connect(self): return 1
        class Proxied(Direct): ...
        def direct(): return Direct().connect()
    """
    test = """
        from unittest.mock import patch
        import app
        def test_direct():
            with patch("app.Proxied.connect") as connect:
                assert app.direct() == 1
            connect.assert_not_called()
    """
    assert project.run(app=app, test=test).rules == []
