"""A pytest plugin that puts a seeded sample of production's own functions and classes behind spies, in each test.

A spy does what its real does, so every error in the report is a fault of ours. The suite's own doubles are left out,
and so is whatever raised, since a test may pass garbage on purpose. Some tests fail, as a spy is not the real itself.
"""

import random
import sys
from contextlib import ExitStack
from functools import cache
from types import FunctionType
from unittest.mock import Mock, patch

import pytest

from mockfidelity.core.layout import FileRole
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.core.sightings import Op
from mockfidelity.plugin import run, watching

pytest_plugins = ["mockfidelity"]

SPIES_IN_A_TEST = 12
_files = []
_spied_tests = set()


@cache
def _targets():
    """Return each function and class that a production module holds, and each plain method of its own classes."""
    found = []
    for name, module in sorted(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(path, str) or _files[0].role(path) is not FileRole.PRODUCTION:
            continue
        for member, value in sorted(vars(module).items()):
            is_class = isinstance(value, type) and not issubclass(value, BaseException)
            if is_class or isinstance(value, FunctionType):
                found.append((module, member))
            if is_class and value.__module__ == name:
                found += [(value, each) for each, method in vars(value).items() if isinstance(method, FunctionType)]
    return [(owner, member) for owner, member in found if not member.startswith("__") or member == "__init__"]


def _spy(owner, name, chance):
    real = vars(owner)[name]
    if isinstance(owner, type):

        def stub(*args, **kwargs):
            return real(*args, **kwargs)

        return chance.choice(
            [patch.object(owner, name, autospec=True, side_effect=real), patch.object(owner, name, stub)]
        )
    if isinstance(real, type):
        return patch.object(owner, name, Mock(spec=real, wraps=real))
    return chance.choice(
        [patch.object(owner, name, wraps=real), patch.object(owner, name, autospec=True, side_effect=real)]
    )


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item):
    chance, targets = random.Random(item.nodeid), _targets()
    with ExitStack() as stack:
        for owner, name in chance.sample(targets, min(len(targets), SPIES_IN_A_TEST)):
            if isinstance(vars(owner).get(name), type | FunctionType):
                stack.enter_context(_spy(owner, name, chance))
        result = yield
    _spied_tests.add(item.nodeid)
    return result


class WatchingSpies(watching.Watching):
    def __init__(self, files, *others):
        super().__init__(files, *others)
        _files.append(files)

    def recording(self):
        whole = super().recording()
        worked = [
            (seen, tests)
            for seen, tests in whole.sightings
            if seen.sighting.root and not _spied_tests.isdisjoint(tests) and not _is_the_suites(seen)
            if seen.sighting.site.op not in (Op.READ, Op.CALL) or seen.sighting.result is not None
        ]
        return RunRecording(tuple(worked), test_info=whole.test_info, gaps=whole.gaps, saw_production=True)


def _is_the_suites(seen):
    """A double that a test made has its line there, and a spy of ours has none."""
    return seen.double.place is not None and "spies.py" not in seen.double.place.file


run.Watching = WatchingSpies
