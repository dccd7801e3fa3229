"""argparse, whose `Namespace` has what the project's parsers declare."""

from __future__ import annotations

from functools import cache

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm

_NAMESPACE = "argparse.Namespace"
_PARSING = ("argparse.ArgumentParser.parse_args", "argparse.ArgumentParser.parse_intermixed_args")
_DECLARING = ("add_argument", "add_subparsers", "set_defaults")
# With one of these, production may fill a namespace in some other way.
_OPENING = ("parents", "namespace", "Action")


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Lookup | list[str] | None:
    match question:
        case a.ResultQuestion(path=path) if path in _PARSING and len(question.arguments.given) < 2:
            return orm.configured(api.instance(_NAMESPACE, exact=True), is_parsed=True)
        case a.ParameterQuestion(function=function, name=name) if "Namespace" in function.scope.text:
            written = a.FunctionView.of(api, function).parameters[name].annotation
            is_namespace = written is not None and written.path == _NAMESPACE
            return orm.configured(api.instance(_NAMESPACE, exact=True), is_parsed=True) if is_namespace else None
        case a.MemberQuestion(holder=a.Instance() as holder, name=name) if holder.settings and holder.setting(
            "is_parsed"
        ):
            declared = _destinations(api)
            if declared is None or name.startswith("_"):
                return None
            if name in declared:
                return orm.derived(holder, name, a.known(orm.dynamic(f"the parser decides what {name} is")))
            return None if a.assignments(api, name) else a.Absent(holder, name, certain=True)
        case a.NamesQuestion(holder=a.Instance() as holder) if holder.settings and holder.setting("is_parsed"):
            return sorted(_destinations(api) or ())
    return None


def _calls(api: a.Api, name: str) -> list[a.Expression]:
    return [each.call for each in a.mentions(api, name) if each.call]


@cache
def _destinations(api: a.Api) -> frozenset[str] | None:
    """Return the names that any of production's parsers gives, unless something that shapes one is not understood."""
    parsers = _calls(api, "ArgumentParser")
    if not parsers or any(not each.path.startswith("argparse.") for each in parsers) or _calls(api, "Namespace"):
        return None
    if any(
        each.name == word or each.is_keyword
        for word in _OPENING
        for each in a.mentions(api, word)
        if _is_about_parsers(each)
    ):
        return None
    if any(_is_changed_by_name(each) for word in ("setattr", "vars", "__dict__") for each in a.mentions(api, word)):
        return None
    if any(_is_handed_to_library(each) for each in a.mentions(api, "parser")):
        return None
    found = [name for word in _DECLARING for call in _calls(api, word) for name in _declared_by(call)]
    return frozenset(map(str, found)) if all(isinstance(name, str) and name != "**" for name in found) else None


def _is_about_parsers(mention: a.Expression) -> bool:
    return "argparse" in mention.frame.scope.module.text and (mention.is_keyword or mention.name == "Action")


def _is_changed_by_name(mention: a.Expression) -> bool:
    """Look for `setattr(args, ...)`, `vars(args).update(...)` and the like."""
    holder = mention.call.argument("", 0) if mention.call else mention.holder
    whole = mention.call or mention
    is_read = (
        mention.name != "setattr" and whole.parent.name not in ("update", "setdefault") and not whole.parent.assigned
    )
    if holder is None or is_read:
        return False
    return any(
        a.is_of(arm, _NAMESPACE) or (isinstance(arm, a.Unknown) and "arg" in holder.name)
        for arm in a.arms(holder.real())
    )


def _is_handed_to_library(parser: a.Expression) -> bool:
    """A library may add options of its own to a parser."""
    call = parser.parent
    if not parser.is_name or not call.is_call or call.head == parser:
        return False
    return not call.api.sources.is_project(call.path.partition(".")[0] or "?")


def _declared_by(call: a.Expression) -> list[object]:
    """Return the destinations of one call, with `...` for one that is computed."""
    options = call.options
    if call.name == "set_defaults" or "**" in options:
        return [*options]
    if "dest" in options or call.name == "add_subparsers":
        return [options.get("dest") or ""]
    flags = [each.constant for each in call.items]
    if not flags or not all(isinstance(flag, str) for flag in flags):
        return [...]
    # argparse takes the first long option, or else the first of any kind.
    chosen = next((flag for flag in flags if flag.startswith("--")), flags[0])
    return [chosen.lstrip("-").replace("-", "_") if chosen.startswith("-") else chosen]
