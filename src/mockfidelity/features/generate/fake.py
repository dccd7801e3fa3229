"""Write the source of a fake class.

Only identifiers and escaped literals are taken from the real, so nothing in its source can become code here.
"""

from __future__ import annotations

import keyword
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from mockfidelity.api.reals import Instance, Parameter, Passing, arms, is_of, known
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import Op
from mockfidelity.features.generate import entries
from mockfidelity.features.generate.entries import ListedKind, ListedMember, Manner
from mockfidelity.features.generate.imports import Imports, unused
from mockfidelity.features.generate.spelling import Speller
from mockfidelity.features.generate.target import NamedReal
from mockfidelity.inference import naming, protocols
from mockfidelity.inference.engine import Api

WIDTH = 88
_SCRIPT = "mockfidelity.script"
_PARTNERS = {"__enter__": "__exit__", "__aenter__": "__aexit__", "__iter__": "__next__", "__aiter__": "__anext__"}
_EXITS = ("__exit__", "__aexit__")
# A test sets these to a list, and Python needs an iterator.
_ITERATORS = {"__iter__": Manner.GENERATOR, "__aiter__": Manner.ASYNC_GENERATOR}
# For each manner: the decorator, the type that the `def` is annotated with, and what gets a result from the real's.
_YIELDING = {
    Manner.GENERATOR: ("", "Generator", Op.ITERATE),
    Manner.ASYNC_GENERATOR: ("", "AsyncGenerator", Op.ASYNC_ITERATE),
    Manner.CONTEXT: ("contextmanager", "Generator", Op.ENTER),
    Manner.ASYNC_CONTEXT: ("asynccontextmanager", "AsyncGenerator", Op.ASYNC_ENTER),
}


@dataclass
class _Fake:
    """One class to write. A nested client's has a `prefix`, such as "chat.", before its members' names in a script."""

    name: str
    stands_for: str
    real: Instance
    prefix: str = ""
    members: list[ListedMember] = field(default_factory=list)
    nested: dict[str, str] = field(default_factory=dict)


def source(api: Api, target: NamedReal, only: Collection[str] | None = None) -> str:
    """Return a module that defines the fake, with every public member or `only` some."""
    if not target.is_class or not isinstance(target.real, Instance):
        raise SettingError(f"{target.name} is not a class. `mockfidelity api {target.name}` shows what it offers")
    title = naming.public_path(api, target.real).rpartition(".")[2]
    name = f"Fake{title[0].upper()}{title[1:]}{'Client' * target.is_generated}"
    path = naming.public_path(api, target.real) if ":" in target.name else target.name
    fakes = _fakes(api, _Fake(name, "" if target.is_generated else path, target.real), only)
    if not target.is_generated:
        fakes[-1].members.insert(0, _sayable(entries.initialiser(api, target.real)))
    members = [member for fake in fakes for member in fake.members]
    parameters = {p.name for member in members for p in member.parameters or ()}
    imports = Imports([*(fake.name for fake in fakes), *(member.name for member in members)], parameters)
    body = [line for fake in fakes for line in ("", "", *_Writer(api, fake, imports).lines())]
    return "\n".join(["from __future__ import annotations", "", *imports.lines(WIDTH), *body]) + "\n"


def _fakes(api: Api, fake: _Fake, only: Collection[str] | None) -> list[_Fake]:
    """Fill in a fake, and return it after the fakes of the nested clients that dotted names in `only` lead to."""
    found = entries.offered(api, fake.real, [name for name in only or () if "." not in name])
    if only is not None:
        found = [entry for entry in found if entry.name in {*only, *map(_PARTNERS.get, only)}]
    fake.members += [_sayable(entry) for entry in found if _is_name(entry.name) and entry.name != "__init__"]
    earlier: list[_Fake] = []
    for member in fake.members:
        inner = [name.partition(".")[2] for name in only or () if name.startswith(f"{member.name}.")]
        if inner and member.parameters is None and isinstance(member.value, Instance):
            name = unused(fake.name + member.name.title().replace("_", ""), (each.name for each in earlier))
            path, prefix = naming.public_path(api, member.value), f"{fake.prefix}{member.name}."
            earlier += _fakes(api, _Fake(name, path, member.value, prefix), inner)
            fake.nested[member.name] = name
    return [*earlier, fake]


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _sayable(entry: ListedMember) -> ListedMember:
    """Take the keywords that no `def` can name, such as a service's `lambda`, through `**`."""
    if entry.parameters is None:
        return entry
    taken = [parameter for parameter in entry.parameters if _is_name(parameter.name)]
    if len(taken) < len(entry.parameters) and not any(p.passing is Passing.KEYWORDS for p in taken):
        taken.append(Parameter(unused("keywords", (p.name for p in taken)), Passing.KEYWORDS))
    return replace(entry, parameters=tuple(taken), manner=_ITERATORS.get(entry.name, entry.manner))


def _wrapped(text: str, depth: int) -> list[str]:
    indent = "    " * depth
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _statement(start: str, arguments: list[str], end: str = "") -> list[str]:
    line = f"        {start}({', '.join(arguments)}){end}"
    if len(line) <= WIDTH:
        return [line]
    return [f"        {start}(", *(f"            {argument}," for argument in arguments), f"        ){end}"]


def _heading(start: str, words: list[str], returns: str) -> list[str]:
    line = f"    {start}({', '.join(words)}) -> {returns}:"
    if len(line) <= WIDTH:
        return [line]
    ending = [f"    ) -> {returns}:"]
    if len(ending[0]) > WIDTH:
        ending = ["    ) -> (", *_wrapped(returns, 2), "    ):"]
    return [f"    {start}(", *(line for word in words for line in _wrapped(f"{word},", 2)), *ending]


class _Writer:
    def __init__(self, api: Api, fake: _Fake, imports: Imports) -> None:
        self._api, self._fake, self._real, self._imports = api, fake, fake.real, imports
        self._parameters = {p.name for member in fake.members for p in member.parameters or ()}
        self._speller = Speller(api, imports.for_types)

    def lines(self) -> list[str]:
        fake, body = self._fake, []
        for member in fake.members:
            body += ["", *(self._property(member) if member.parameters is None else self._method(member))]
        head = [f"class {fake.name}:", '    """Set its results with `mockfidelity.Script`."""']
        if fake.stands_for:
            head.insert(0, f'@{self._imports.for_code("mockfidelity", "stands_for")}("{fake.stands_for}")')
        if fake.nested:
            pairs = (f'        ("{member}", {name}),' for member, name in fake.nested.items())
            head += ["", "    _nested_fakes = (", *pairs, "    )"]
        return [*head, *body]

    def _property(self, member: ListedMember) -> Iterator[str]:
        name, code, kind = member.name, self._imports.for_code, self._speller.result(member.value)
        yield f"    @{code('builtins', 'property')}"
        yield from _heading(f"def {name}", ["self"], kind)
        yield from _statement(f"return {code(_SCRIPT, 'read')}", ["self", f'"{self._fake.prefix}{name}"'])
        if not member.is_read_only:
            yield from ("", f"    @{name}.setter")
            yield from _heading(f"def {name}", ["self", f"value: {kind}"], "None")
            yield from _statement(code(_SCRIPT, "write"), ["self", f'"{self._fake.prefix}{name}"', "value"])

    def _method(self, member: ListedMember) -> Iterator[str]:
        name, manner, code, taken = member.name, member.manner, self._imports.for_code, member.parameters or ()
        if name in _EXITS:
            taken = tuple(replace(p, accepts=known(self._api.builtin("object")), annotation=None) for p in taken)
        # A static method is called just as a class method is, and only the class leads to the script.
        is_on_class = member.kind in (ListedKind.CLASS_METHOD, ListedKind.STATIC_METHOD)
        receiver = unused("cls" if is_on_class else "self", (p.name for p in taken))
        words = [receiver, *self._speller.parameters(taken, member.scope, lambda _: code(_SCRIPT, "DEFAULT"))]
        if is_on_class:
            yield f"    @{code('builtins', 'classmethod')}"
        if manner in (Manner.CONTEXT, Manner.ASYNC_CONTEXT):
            yield f"    @{code('contextlib', _YIELDING[manner][0])}"
        is_async = manner in (Manner.COROUTINE, Manner.ASYNC_GENERATOR, Manner.ASYNC_CONTEXT)
        returns = self._returns(member)
        yield from _heading(f"{'async ' * is_async}def {name}", words, returns)
        arguments = [f'"{self._fake.prefix}{name}"', f"{code('builtins', 'locals')}()"]
        if self._enters_itself(member):
            arguments.append(receiver)
        elif returns == "None" or name in _EXITS:
            arguments.append("None")
        arguments += [f'spread="{p.name}"' for p in taken if p.passing is Passing.KEYWORDS]
        arguments += self._reply(member)
        call = f"await {code(_SCRIPT, 'answer_async')}" if manner is Manner.COROUTINE else code(_SCRIPT, "answer")
        if name == "__await__":
            yield from ("        yield from ()", *_statement(f"return {call}", arguments))
        elif manner is Manner.ASYNC_GENERATOR:
            item = unused("item", self._parameters)
            yield from (*_statement(f"for {item} in {call}", arguments, ":"), f"            yield {item}")
        elif manner in _YIELDING:
            yield from _statement(f"yield {'from ' * (manner is Manner.GENERATOR)}{call}", arguments)
        else:
            yield from _statement(call if returns == "None" else f"return {call}", arguments)

    def _reply(self, member: ListedMember) -> list[str]:
        """Name the one pydantic model that a nested client's method gives, and the flags that make it give another."""
        models = [
            arm for arm in arms(member.value) if isinstance(arm, Instance) and is_of(arm, "pydantic.main.BaseModel")
        ]
        home = self._speller.home(models[0]) if len(models) == 1 and self._fake.prefix else None
        # A generic model, such as a page, cannot be built from its class alone.
        if not home or member.manner in _YIELDING or models[0].args:
            return []
        flags = [f'"{name}", ' for name in member.flags if _is_name(name)]
        unless = f", ({''.join(flags).rstrip()})" * bool(flags)
        return [f"reply={self._imports.for_code(_SCRIPT, 'Reply')}({self._imports.for_code(*home)}{unless})"]

    def _enters_itself(self, member: ListedMember) -> bool:
        is_own = all(isinstance(arm, Instance) and arm.cls in self._real.cls.mro for arm in arms(member.value))
        return member.name in ("__enter__", "__aenter__") and is_own

    def _returns(self, member: ListedMember) -> str:
        name = self._imports.for_types
        if self._enters_itself(member):
            return name("typing", "Self")
        if member.name == "__await__":
            return f"{name('collections.abc', 'Generator')}[{name('typing', 'Any')}, None, {name('typing', 'Any')}]"
        if member.manner not in _YIELDING:
            return self._speller.result(member.value)
        _, kind, op = _YIELDING[member.manner]
        item = self._speller.result(protocols.outcome(self._api, member.value, op))
        return f"{name('collections.abc', kind)}[{item}]"
