"""What guards `reply.okay`, which the real lacks."""

import ast
from textwrap import dedent, indent

import pytest
from reading import read, scope_at

from mockfidelity.binding import guards

LIBRARY = """
    import sys
    __version__ = "1.0"
    ON_PYPY = sys.implementation.name == "pypy"
    VERBOSE = False
    class Reply:
        def close(self): ...
        def open(self):
            self.socket = 1
"""
PRELUDE = "import os, platform, sys, libweb\nfrom importlib.metadata import version as installed\n"


def guard_of(folder, test, above=""):
    function = f"def use(reply: libweb.Reply, other):\n    if {test}:\n        reply.okay\n"
    api = read(folder, PRELUDE + dedent(above) + "\n" + function, libweb=LIBRARY)
    scope = scope_at(api, "app.use")
    (node,) = (node for node in scope.nodes(ast.Attribute, "okay") if node.attr == "okay")
    return guards.guard(api, node, node.value, scope, "AttributeError")


@pytest.mark.parametrize(
    ("test", "above"),
    [
        ("sys.version_info < (3, 9)", ""),
        ("os.name == 'nt'", ""),
        ("platform.system() == 'Windows'", ""),
        ("libweb.__version__.startswith('0.')", ""),
        ("installed('libweb') == '0.9'", ""),
        ("libweb.ON_PYPY", ""),
        ("other.server_version < (3,)", ""),
        ("OLD", "OLD = tuple(map(int, libweb.__version__.split('.'))) < (1,)"),
        ("OLD", "OLD = False\nif sys.platform == 'aix':\n    OLD = True"),
        ("is_old()", "def is_old():\n    return sys.hexversion < 0x3090000"),
    ],
)
def test_a_version_or_platform_test_is_known_by_what_it_reads(tmp_path, test, above):
    assert guard_of(tmp_path, test, above) == "a version or platform test"


@pytest.mark.parametrize(
    ("test", "above"),
    [
        ("CONVERSION_ENABLED", "CONVERSION_ENABLED = True"),
        ("IS_ENABLED", "IS_ENABLED = os.environ.get('ENABLED') == '1'"),
        ("ON_WINDOWS_SALE", "ON_WINDOWS_SALE = True"),
        ("libweb.VERBOSE", ""),
        ("other.conversion > 1", ""),
        ("other.platform == 'web'", ""),
        ("other == 'sys.platform'", ""),
        ("API_VERSION > 1", "API_VERSION = 2"),
        ("PAGE.is_up", "PAGE = libweb.fetch(agent=sys.platform)"),
    ],
)
def test_a_name_that_only_looks_like_one_is_no_guard(tmp_path, test, above):
    assert guard_of(tmp_path, test, above) == ""


@pytest.mark.parametrize(
    ("test", "above", "guard"),
    [
        ("hasattr(reply, 'okay')", "", "hasattr()"),
        ("hasattr(reply, 'of_a_later_release')", "", "hasattr()"),
        ("hasattr(reply, 'socket')", "", "hasattr()"),
        ("hasattr(reply, 'close')", "", ""),
        ("not hasattr(reply, 'close')", "", "hasattr()"),
        ("isinstance(other, str)", "", ""),
        ("other.callable(reply)", "", ""),
        ("is_new(reply)", "def is_new(it):\n    return isinstance(it, dict)", "isinstance()"),
        ("is_new(other)", "def is_new(it):\n    return isinstance(it, dict)", ""),
        ("names(reply)", "def names(it):\n    return [isinstance(name, str) for name in it.names]", ""),
    ],
)
def test_only_a_question_that_can_hold_this_object_back_is_a_guard(tmp_path, test, above, guard):
    assert guard_of(tmp_path, test, above) == guard


@pytest.mark.parametrize(("asked", "guard"), [("reply", "hasattr()"), ("other", "")])
def test_a_flag_that_the_constructor_sets(tmp_path, asked, guard):
    body = f"""
        def __init__(self, reply, other):
            self.reply = reply
            self.is_new = hasattr({asked}, "later")
        def use(self):
            if self.is_new:
                self.reply.okay
    """
    api = read(tmp_path, "class Page:" + indent(dedent(body), "    "))
    scope = scope_at(api, "app.Page.use")
    (use,) = (each for each in scope.nodes(ast.Attribute, "okay") if each.attr == "okay")
    assert guards.guard(api, use, use.value, scope, "AttributeError") == guard
