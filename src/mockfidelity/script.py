"""What generated fakes run on. Tests use `Script`, and generated code calls the functions below it."""

from __future__ import annotations

from collections.abc import Callable
from difflib import get_close_matches
from inspect import iscoroutine
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

from mockfidelity.features.generate.replies import built
from mockfidelity.observe.declared import DECLARED, declare

T = TypeVar("T")
_SLOT = "_mockfidelity_script"
# A generated class has the fakes of its nested clients under this name, each after its member's name.
_NESTED = "_nested_fakes"


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


# Stands for the real's default value, which could be any expression.
DEFAULT: Any = _Default()


class Call(NamedTuple):
    """A call or an assignment, with the arguments that were given, by parameter name."""

    member: str
    arguments: dict[str, Any]


class Reply(NamedTuple):
    """The model that a method's result is built from, `unless` a call sets one of these arguments, as `stream`."""

    model: type
    unless: tuple[str, ...] = ()


class Script(Generic[T]):
    """What one test wants of a generated fake, and the `calls` that the fake has had.

    `fake` is an instance to pass to production, and `fake_class` a class to patch in where production makes its own.
    """

    def __init__(self, generated: type[T]) -> None:
        if not isinstance(generated, type):
            raise TypeError(f"Script takes a generated fake class, not an instance of {type(generated).__name__}")
        self.calls: list[Call] = []
        self._results: dict[str, Callable[..., Any]] = {}
        self._nested: dict[str, object] = {}
        self.fake_class = cast("type[T]", self._subclass(generated))
        self.fake: T = object.__new__(self.fake_class)

    def _subclass(self, generated: type) -> type:
        """A subclass for each script keeps one test's results from the next."""
        own = {_SLOT: self, "__module__": generated.__module__, "__qualname__": generated.__qualname__}
        made = type(generated.__name__, (generated,), own)
        if id(generated) in DECLARED:
            declare(made, DECLARED[id(generated)][0])
        return made

    def runs(self, member: str, function: Callable[..., Any], /) -> Self:
        """Have a member give what `function` does, which takes each call's arguments as keywords."""
        names = sorted(_members(self.fake_class.__mro__[1]))
        if member not in names:
            nearest = get_close_matches(member, names, n=1, cutoff=0)[0]
            raise AttributeError(f"{self.fake_class.__name__} has no member {member!r}. The nearest is {nearest!r}")
        self._results[member] = function
        return self

    def returns(self, member: str, result: object, /) -> Self:
        """Have a method, a property or an attribute give `result` every time."""
        return self.runs(member, lambda **_: result)

    def raises(self, member: str, error: BaseException | type[BaseException], /) -> Self:
        """Have a member raise `error` every time."""

        def fail(**_: object) -> None:
            raise error

        return self.runs(member, fail)


def _members(generated: type) -> set[str]:
    nested = getattr(generated, _NESTED, ())
    own = {name for cls in generated.__mro__[:-1] for name in vars(cls)}
    return own | {f"{outer}.{name}" for outer, inner in nested for name in _members(inner)}


def _script(fake: object) -> Script[Any]:
    """Return a fake's script. One that was made without any has an empty one, which nothing else sees."""
    script = getattr(fake, _SLOT, None)
    if script is None:
        script = Script(fake if isinstance(fake, type) else type(fake))
        if not isinstance(fake, type):
            setattr(fake, _SLOT, script)
    return script


def _result(script: Script[Any], member: str, arguments: dict[str, Any], otherwise: object) -> Any:
    __tracebackhide__ = True
    if member in script._results:
        return script._results[member](**arguments)
    if otherwise is not DEFAULT:
        return otherwise
    name = script.fake_class.__name__
    raise AssertionError(
        f"{name}.{member} has no result. Make the fake with script = mockfidelity.Script({name}),"
        f" and set one with script.returns({member!r}, ...)"
    )


def _as_model(result: object, variables: dict[str, Any], reply: Reply | None) -> Any:
    __tracebackhide__ = True
    return built(reply.model, result) if reply and _applies(reply, variables) and type(result) is dict else result


def _applies(reply: Reply | None, variables: dict[str, Any]) -> bool:
    return reply is not None and not any(variables.get(name) is True for name in reply.unless)


def answer(
    member: str, variables: dict[str, Any], otherwise: object = DEFAULT, spread: str = "", reply: Reply | None = None
) -> Any:
    """Record a call, and give its result.

    `variables` are the method's locals, of which the first is its receiver, and `spread` names its `**` parameter.
    """
    __tracebackhide__ = True
    (_, fake), *rest = variables.items()
    script, arguments = _script(fake), {name: value for name, value in rest if value is not DEFAULT}
    arguments |= arguments.pop(spread, {})
    script.calls.append(Call(member, arguments))
    result = _result(script, member, arguments, {} if _applies(reply, variables) else otherwise)
    return _as_model(result, variables, reply)


async def answer_async(
    member: str, variables: dict[str, Any], otherwise: object = DEFAULT, spread: str = "", reply: Reply | None = None
) -> Any:
    """Like `answer`, for a coroutine function, which a test may script with one of its own."""
    __tracebackhide__ = True
    result = answer(member, variables, otherwise, spread, reply)
    return _as_model(await result, variables, reply) if iscoroutine(result) else result


def read(fake: object, member: str) -> Any:
    __tracebackhide__ = True
    script, inner = _script(fake), dict(getattr(fake, _NESTED, ())).get(member.rpartition(".")[2])
    if inner and member not in script._nested:
        script._nested[member] = object.__new__(script._subclass(inner))
    return _result(script, member, {}, script._nested.get(member, DEFAULT))


def write(fake: object, member: str, value: object) -> None:
    _script(fake).returns(member, value).calls.append(Call(member, {"value": value}))
