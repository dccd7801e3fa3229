"""Standard-library calls whose result depends on their arguments in ways that the stubs do not spell out, and `sys`.

`open` modes and `subprocess` text mode need nothing here: their overloads are chosen by the arguments.
"""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.api.reals import (
    ANY,
    Arguments,
    ClassObject,
    Data,
    Instance,
    ModuleObject,
    Partial,
    Real,
    Unknown,
    each,
    solid,
    union,
    widened,
)
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import MemberQuestion, Question, ResultQuestion, hookimpl

_JSON_HOOKS = ("cls", "object_hook", "object_pairs_hook")
# Freezers such as PyInstaller, old virtualenvs, debug builds and other Pythons add these to `sys`.
_FROM_HOSTS = frozenset(
    {"frozen", "frozendllhandle", "_MEIPASS", "_MEIPASS2", "oxidized", "real_prefix", "gettotalrefcount"}
    | {"pypy_version_info", "pyston_version_info"}
)


@hookimpl
def mockfidelity_adapt(question: Question, api: Api) -> Real | None:
    if isinstance(question, MemberQuestion) and question.name in _FROM_HOSTS and question.holder == ModuleObject("sys"):
        return Unknown(f"sys.{question.name} exists only under some hosts")
    if not isinstance(question, ResultQuestion):
        return None
    arguments = question.arguments
    first, rest = next(iter(arguments.positional), None), arguments.positional[1:]
    match question.path:
        case "json.loads" | "json.load" | "simplejson.loads" if not any(map(arguments.find, _JSON_HOOKS)):
            if first:
                first.real()  # Text from a double decodes to a double, which inferring the argument notes.
            return Data()
        case "functools.partial" if first:
            return Partial(first.real(), replace(arguments, given=tuple(a for a in arguments.given if a is not first)))
        case "builtins.getattr" if first and isinstance(name := arguments.literal("name", 1), str):
            return union([api.attribute(first.real(), name), *(default.real() for default in rest[1:])])
        case "builtins.type" if first and not rest:
            return each(first.real(), lambda real: ClassObject(widened(real)) if isinstance(real, Instance) else ANY)
        case "importlib.import_module" if isinstance(name := arguments.literal("name", 0), str) and name[0] != ".":
            return api.module(name)
        case "builtins.staticmethod" | "builtins.classmethod" | "builtins.property":
            return Unknown(f"it is made by {question.path}")
        case "urllib.request.urlopen":
            # The stubs say Any, to allow for file: and ftp: addresses.
            return api.instance("http.client.HTTPResponse")
        case (
            "collections.namedtuple"
            | "typing.NamedTuple"
            | "builtins.type"
            | "dataclasses.make_dataclass"
            | "types.new_class"
        ):
            return Unknown(f"its class is made at run time by {question.path}")
        case "dataclasses.field":
            return _field(api, arguments)
        case "sqlite3.Cursor.fetchone":
            return union([_row(api), api.none])
        case "sqlite3.Cursor.__next__":
            return _row(api)
        case "sqlite3.Cursor.fetchall" | "sqlite3.Cursor.fetchmany":
            return api.builtin("list", _row(api), exact=True)
    return None


def _field(api: Api, arguments: Arguments) -> Real:
    if factory := arguments.find("default_factory"):
        return api.result(factory.real(), Arguments())
    default = arguments.find("default")
    return default.real() if default else Unknown("the constructor is given it", injected=True)


def _row(api: Api) -> Real:
    """A row is a tuple, or what any row factory in production makes."""
    rows: list[Real] = [api.builtin("tuple", exact=True)]
    for factory in solid(factories := union(api.assigned_anywhere("row_factory"))):
        rows.insert(0, api.result(factory, Arguments(more_positional=True)))
    if any(isinstance(arm, Unknown) for arm in getattr(factories, "arms", (factories,))):
        return Unknown("production sets a row factory that cannot be followed")
    return union(rows)
