"""Standard-library calls whose result depends on their arguments in ways that the stubs do not spell out, and `sys`.

`open` modes and `subprocess` text mode need nothing here: their overloads are chosen by the arguments.
"""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a

_JSON_HOOKS = ("cls", "object_hook", "object_pairs_hook")
_UNCHECKED = {f"subprocess.{name}" for name in ("call", "getoutput", "Popen", "Popen.wait", "Popen.communicate")}
# What takes a timeout, and at which position if it is not by keyword alone.
_TIMEOUTS: dict[str, int | None] = {"subprocess.Popen.wait": 0, "subprocess.Popen.communicate": 1}
_TIMEOUTS |= {f"subprocess.{name}": None for name in ("run", "call", "check_call", "check_output", "Popen")}
_FORGIVING = ("builtins.dict.get", "typing.Mapping.get", "os.getenv", "os._Environ.get")
# Freezers such as PyInstaller, old virtualenvs, debug builds and other Pythons add these to `sys`.
_FROM_HOSTS = frozenset(
    {"frozen", "frozendllhandle", "_MEIPASS", "_MEIPASS2", "oxidized", "real_prefix", "gettotalrefcount"}
    | {"pypy_version_info", "pyston_version_info"}
)


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Member | str | None:
    if isinstance(question, a.RaisesQuestion):
        exception = question.exception
        return _never_raised(question.path, question.arguments, exception.cls.path) if exception else None
    if (
        isinstance(question, a.MemberQuestion)
        and question.name in _FROM_HOSTS
        and question.holder == a.ModuleObject("sys")
    ):
        return a.Unknown(f"sys.{question.name} exists only under some hosts", code=a.Reason.OTHER_PLATFORM)
    if isinstance(question, a.MemberQuestion) and question.name == "msg":
        return _reason(api, question)
    if not isinstance(question, a.ResultQuestion):
        return None
    arguments = question.arguments
    first, rest = next(iter(arguments.positional), None), arguments.positional[1:]
    match question.path:
        case "json.loads" | "json.load" | "simplejson.loads" if not any(map(arguments.find, _JSON_HOOKS)):
            if first:
                first.real()  # Text from a double decodes to a double, which inferring the argument notes.
            return a.Data()
        case "attr.Factory":
            return api.result(first.real(), a.Arguments(more_positional=True)) if first else None
        case "functools.partial" if first:
            return a.Partial(
                first.real(), replace(arguments, given=tuple(other for other in arguments.given if other is not first))
            )
        case "builtins.getattr" if first and isinstance(name := arguments.literal("name", 1), str):
            return a.union([api.attribute(first.real(), name), *(default.real() for default in rest[1:])])
        case "builtins.filter" if rest:
            # The stubs allow for a test that narrows the type, to nobody knows what.
            items = api.result(api.attribute(api.module("builtins"), "list"), a.Arguments((rest[0],)))
            return a.each(items, lambda real: api.builtin("filter", *getattr(real, "args", ()), exact=True))
        case "builtins.str.lower" if isinstance(callee := question.callee, a.Function) and callee.receiver:
            # As in `getattr(session, verb.lower())`.
            text = getattr(callee.receiver, "literal", None)
            return api.constant(text.lower()) if isinstance(text, str) else None
        case "builtins.type" if first and not rest:
            return a.each(
                first.real(),
                lambda real: a.ClassObject(replace(real, literal=...)) if isinstance(real, a.Instance) else a.ANY,
            )
        case "importlib.import_module" if isinstance(name := arguments.literal("name", 0), str) and name[0] != ".":
            return api.module(name)
        case "builtins.staticmethod" | "builtins.classmethod" | "builtins.property":
            return a.Unknown(f"it is made by {question.path}", code=a.Reason.DYNAMIC)
        case "urllib.request.urlopen":
            # The stubs say Any, to allow for file: and ftp: addresses.
            reply = api.instance("http.client.HTTPResponse")
            return reply.with_settings(is_from_urlopen=True) if isinstance(reply, a.Instance) else reply
        case (
            "collections.namedtuple"
            | "typing.NamedTuple"
            | "builtins.type"
            | "dataclasses.make_dataclass"
            | "types.new_class"
        ):
            return a.Unknown(f"its class is made at run time by {question.path}", code=a.Reason.DYNAMIC)
        case "collections.defaultdict" if first and not rest:
            made = api.result(first.real(), a.Arguments())
            return api.instance("collections.defaultdict", a.ANY, made, exact=True) if a.solid(made) else None
        case "dataclasses.field" | "attr.field" | "attrs.field" | "attr.attrib" if not arguments.find("converter"):
            return _field(api, arguments)
        case "sqlite3.Cursor.fetchone":
            return a.union([_row(api), api.none])
        case "sqlite3.Cursor.__next__":
            return _row(api)
        case "sqlite3.Cursor.fetchall" | "sqlite3.Cursor.fetchmany":
            return api.builtin("list", _row(api), exact=True)
    return None


def _reason(api: a.Api, question: a.MemberQuestion) -> a.Member | None:
    """`urlopen` puts the status line's reason in place of a reply's `msg`, where `http.client` has the headers."""
    if not isinstance(question.holder, a.Instance) or not question.holder.setting("is_from_urlopen"):
        return None
    found = question.default()
    return replace(found, value=lambda: api.builtin("str")) if isinstance(found, a.Member) else None


def _never_raised(path: str, arguments: a.Arguments, exception: str) -> str | None:
    def is_off(name: str, position: int | None = None) -> bool:
        given = arguments.find(name, position)
        if given is None:
            return not arguments.more_keywords and not (position is not None and arguments.more_positional)
        return arguments.literal(name, position) is False and name == "check"

    match exception:
        case "subprocess.CalledProcessError" if path == "subprocess.run" and is_off("check"):
            return "it raises that only with check=True"
        case "subprocess.CalledProcessError" if path in _UNCHECKED:
            return "it only reports the exit code"
        case "subprocess.TimeoutExpired" if path in _TIMEOUTS and is_off("timeout", _TIMEOUTS[path]):
            return "it raises that only when it is given a timeout"
        case "builtins.KeyError" if path in _FORGIVING:
            return "it gives None, or its default, for a missing key"
    return None


def _field(api: a.Api, arguments: a.Arguments) -> a.Real:
    if factory := arguments.find("default_factory") or arguments.find("factory"):
        return api.result(factory.real(), a.Arguments())
    default = arguments.find("default")
    return default.real() if default else a.Unknown("the constructor is given it", injected=True, code=a.Reason.UNBOUND)


def _row(api: a.Api) -> a.Real:
    """A row is a tuple, or what any row factory in production makes."""
    rows: list[a.Real] = [api.builtin("tuple", exact=True)]
    for factory in a.solid(factories := a.union(api.assigned_anywhere("row_factory"))):
        rows.insert(0, api.result(factory, a.Arguments(more_positional=True)))
    if any(isinstance(arm, a.Unknown) for arm in a.arms(factories)):
        return a.Unknown("production sets a row factory that cannot be followed", code=a.Reason.NOT_FOLLOWED)
    return a.union(rows)
