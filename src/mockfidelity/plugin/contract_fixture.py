"""The fixture that runs one test on a fake and on the real. It works in unchecked runs too."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import pytest

from mockfidelity.observe.inspection import path_of

SKIPPED = "the real half of a contract test runs with --mockfidelity-real"
# For each contract fixture of a test, the class of what its factory made.
MADE: pytest.StashKey[dict[str, str]] = pytest.StashKey()


@dataclass(frozen=True, eq=False)
class Side:
    is_real: bool
    factory: Callable[..., object]


def contract(*, fake: Callable[..., object], real: Callable[..., object]) -> Any:
    """Return a fixture that runs each test once on the fake and once on the real. Assign it to the name that tests use.

    A factory is a class, or anything that could be a fixture: it may take fixtures, yield, and be async.
    """
    for name, factory in (("fake", fake), ("real", real)):
        if not callable(factory):
            raise TypeError(
                f"contract({name}=...) needs a class or a function that makes the {name},"
                f" not an instance of {type(factory).__name__}"
            )

    @pytest.fixture(params=[Side(False, fake), Side(True, real)], ids=["fake", "real"])
    def fake_then_real(request: pytest.FixtureRequest) -> object:
        """The fake, and with --mockfidelity-real the real as well."""
        __tracebackhide__ = True
        needs_real = any(side.is_real for side in sides(request.node).values())
        if needs_real and not request.config.getoption("mockfidelity_real", False):
            pytest.skip(SKIPPED)
        made = request.getfixturevalue(_fixture_for(request.param, request))
        request.node.stash.setdefault(MADE, {})[request.fixturename] = path_of(made)
        return made

    return fake_then_real


def parameters(item: pytest.Item) -> dict[str, object]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def sides(item: pytest.Item) -> dict[str, Side]:
    """Return a test's contract fixtures, each with the side that this run of it is on."""
    return {name: value for name, value in parameters(item).items() if type(value) is Side}


def _fixture_for(side: Side, request: pytest.FixtureRequest) -> str:
    """Make a factory a fixture of its own, so that only its side sets up what it needs, in the test's event loop."""
    factory, plugins = side.factory, request.config.pluginmanager
    if type(factory).__name__ == "FixtureFunctionDefinition":
        return str(vars(factory)["name"])
    # Before pytest 8.4, a fixture is a function with a marker.
    if marker := getattr(factory, "_pytestfixturefunction", None):
        return str(marker.name or factory.__name__)
    is_async = inspect.iscoroutinefunction(factory) or inspect.isasyncgenfunction(factory)
    # In its strict mode pytest-asyncio runs only the fixtures that it declared.
    uses_asyncio = is_async and request.node.get_closest_marker("asyncio") is not None
    name = f"_{request.fixturename}_{'real' if side.is_real else 'fake'}_{id(side):x}{'_asyncio' * uses_asyncio}"
    if not plugins.has_plugin(name):
        declare = pytest.importorskip("pytest_asyncio").fixture if uses_asyncio else pytest.fixture
        holder = ModuleType(name)
        function = factory if is_async or inspect.isgeneratorfunction(factory) else _plain(factory)
        vars(holder)[name] = declare(name=name)(function)
        plugins.register(holder, name)
    return name


def _plain(factory: Callable[..., object]) -> Callable[..., object]:
    """pytest takes no class for a fixture."""

    def make(**fixtures: object) -> object:
        __tracebackhide__ = True
        return factory(**fixtures)

    with suppress(ValueError):  # Some built-in classes have no signature.
        vars(make)["__signature__"] = inspect.signature(factory)
    return make
