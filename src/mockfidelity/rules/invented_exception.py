"""A double raises what its real does not, and production catches exactly that.

"Never raises" cannot be proved from what a library's source leaves out, so this asks for evidence.
"""

from __future__ import annotations

import ast

from mockfidelity.api.dependents import depends_on
from mockfidelity.api.reals import ANY, ClassObject, Function, Instance, arms, is_none, is_of, solid
from mockfidelity.api.scopes import last_name
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles.mentions import Mentions
from mockfidelity.binding.library_questions import instance_of
from mockfidelity.binding.offer import Raising
from mockfidelity.binding.positions import carriers
from mockfidelity.binding.syntax import ancestry, caught_around, origin_nodes, refers_to
from mockfidelity.core.findings import PROJECT, STDLIB, Dependency, Hint
from mockfidelity.core.layout import FileRole
from mockfidelity.core.likeness import alike
from mockfidelity.core.sightings import Op
from mockfidelity.inference import naming, protocols, symbols
from mockfidelity.inference.questions import RaisesQuestion, Remedy, RemedyQuestion
from mockfidelity.rules import wording
from mockfidelity.rules.hints import members
from mockfidelity.rules.rule import Check, Rule, Subject, Violation

_CATCH_ALLS = ("Exception", "BaseException")
# The builtins for which libraries tend to have a class of their own, each with a word that its name would have.
_FAILURES = {"TimeoutError": "Timeout", "ConnectionError": "Connect", "ConnectionRefusedError": "Connect"}
_FAILURES |= {"ConnectionResetError": "Connect", "gaierror": "Connect"}
_NOT_FOUND = ("NotFound", "NotFoundError", "DoesNotExist", "NoResultFound")
_HARMLESS = ("builtins.", "logging.", "json.", "time.")
_RISKY = (ast.Call, ast.Subscript, ast.Raise, ast.Await)


def _raised(raising: Raising) -> Violation | None:
    use, api, frame = raising.use, raising.use.api, raising.use.operand.frame
    callee = use.call.callee if use.call else None
    if callee is None or raising.name in _CATCH_ALLS:
        return None
    subject = wording.subject(api, use.called)
    home = naming.dependency(api, callee) or subject.dependency
    others = [node for node in caught_around(use.operand.node, frame.scope) if node is not raising.handler]
    classes = [each for node in others if node for each in solid(api.as_type(api.infer(node, frame)))]
    # Beside a handler for the real's own errors, one more does no harm.
    if home is None or (home.name != STDLIB and any(naming.dependency(api, each) == home for each in classes)):
        return None
    # A test may make up a class for `client.exceptions.Name`, and then the handler shows the real one.
    named = (raising.exception, api.as_type(api.infer(raising.handler, frame)))
    exception = next((each for each in named if isinstance(each, Instance) and _is_real(api, each)), None)
    why = api.ask(RaisesQuestion(symbols.path_of(callee), callee, use.operand.arguments, exception, raising.name))
    is_covered = any(node is None or last_name(node) in _CATCH_ALLS for node in others)
    if not why and exception and not is_covered and home.name != PROJECT:
        why = _evidence(api, exception, subject.real.partition(".")[0], home)
        why = why or _wrapped(raising, exception, subject.real.partition(".")[0], home)
    if not why and exception and not is_covered and isinstance(callee, Function):
        why = _gives_none(raising, exception, callee)
    if not why:
        return None
    about = subject._replace(real=subject.title, member=raising.name, aliases=())
    return Violation(about, f"does not raise {raising.name}: {why}")


def _is_real(api: Binder, exception: Instance) -> bool:
    return api.sources.files.role(exception.cls.module.path) is not FileRole.TEST


def _evidence(api: Binder, exception: Instance, package: str, home: Dependency) -> str:
    """Say why a function of `package`, which the distribution `home` ships, cannot raise this exception."""
    cls, owner = exception.cls, naming.dependency(api, exception)
    if owner is None or (owner == home and home.name != STDLIB) or not is_of(exception, "builtins.Exception"):
        return ""
    if owner.name == PROJECT:
        return "" if _may_be_raised(api, cls.name) else "it is the project's own, and nothing in production raises it"
    if owner.name != STDLIB and (home.name == STDLIB or not depends_on(api.sources, home.name, owner.name)):
        return f"that class is {owner.name}'s, on which {package} does not depend"
    for module in _exception_modules(package) if home.name != STDLIB else ():
        for made in map(instance_of, solid(api.attribute(api.module(module), cls.name))):
            if made and cls not in made.cls.mro and naming.dependency(api, made) == home:
                return f"it raises its own {naming.public_path(api, made)}, which is unrelated"
    return ""


def _wrapped(raising: Raising, exception: Instance, package: str, home: Dependency) -> str:
    """Say so where a library has a class of its own for a builtin's failure, and has no use for the builtin."""
    api, cls = raising.use.api, exception.cls
    stem = _FAILURES.get(cls.name) if api.sources.is_stdlib(cls.module.name) and home.name != STDLIB else None
    if stem is None or _may_come_from_beside(raising):
        return ""
    library = api.project.search_of(package)
    if any(cls in api.class_at(scope).mro for scope in library.descendants(cls.name, "")):
        return ""
    if library.files(cls.name, r"raise +(asyncio\.|socket\.|builtins\.)?WORD\b") and not library.files(
        cls.name, r"class +WORD\b"
    ):
        return ""
    for module in filter(api.sources.exists, _exception_modules(package)):
        for name in sorted((name for name in members.public_names(api, api.module(module)) if stem in name), key=len):
            for made in map(instance_of, solid(api.attribute(api.module(module), name))):
                if made and is_of(made, "builtins.Exception") and naming.dependency(api, made) == home:
                    return f"it wraps that failure in its own {naming.public_path(api, made)}"
    return ""


def _may_come_from_beside(raising: Raising) -> bool:
    """A double may raise for the `asyncio.wait_for` around it, or for another call under the same handler."""
    operand = raising.use.operand
    attempt = next(parent for _, parent in ancestry(operand.node, operand.scope) if raising.handler in ast.walk(parent))
    own = set(origin_nodes(operand.node, operand.scope))
    for call in (node for statement in attempt.body for node in ast.walk(statement) if isinstance(node, ast.Call)):
        paths = symbols.paths(operand.api, call.func, operand.frame)
        is_downstream = call.func in own or not own.isdisjoint(origin_nodes(call.func, operand.scope))
        if not is_downstream and not (paths and all(path.startswith(_HARMLESS) for path in paths)):
            return True
    return False


def _gives_none(raising: Raising, exception: Instance, callee: Function) -> str:
    """Say so where the double raises for something that is missing, and the real gives None for that."""
    use, scope, name = raising.use, callee.scope, exception.cls.name
    if not (is_of(exception, "builtins.LookupError") or name.endswith(_NOT_FOUND)) or refers_to(scope.node, name):
        return ""
    result = use.api.result(callee, use.operand.arguments)
    result = protocols.outcome(use.api, result, Op.AWAIT) if is_of(result, "typing.Coroutine") else result
    documentation = ast.get_docstring(scope.node) or ""
    is_documented = "None" in documentation and name not in documentation and not scope.module.is_project
    # A body that only ever calls `.get` has nothing that could raise.
    risky = (node for each in scope.statements for node in ast.walk(each) if isinstance(node, _RISKY))
    is_plain = bool(scope.statements) and all(isinstance(node, ast.Call) and last_name(node) == "get" for node in risky)
    if not (is_documented or is_plain) or not any(map(is_none, arms(result))) or _may_come_from_beside(raising):
        return ""
    given = carriers(use.operand.parent, use.operand.scope)
    is_tested = any(isinstance(use.operand.scope.parents[each], ast.Compare | ast.If | ast.UnaryOp) for each in given)
    return "" if is_tested else "it gives None where there is nothing to find"


def _exception_modules(package: str) -> tuple[str, ...]:
    return package, f"{package}.exceptions", f"{package}.errors"


def _may_be_raised(api: Binder, name: str) -> bool:
    """Any mention but a handler's, such as a subclass or a table of errors, may lead to a raise."""
    for node, scope in Mentions(api.sources, api.sources.production).named(name):
        around = ancestry(node, scope)
        if not any(isinstance(parent, ast.ExceptHandler) and child is parent.type for child, parent in around):
            return True
    return False


def _hint(raising: Raising, violation: Violation) -> Hint:
    """Name the library's own class for the failure, where an adapter knows it or one has a like name."""
    api, about = raising.use.api, violation.subject
    assert isinstance(about, Subject)
    handler = api.evidence(raising.use.operand.scope.module, raising.handler.lineno).place
    remedy: Remedy | None = api.ask(RemedyQuestion(RULE.name, about.real, ANY, raising.name))
    if remedy:
        return Hint(f"{remedy.production} at {handler}; {remedy.double or 'have the double raise that'}", remedy.names)
    is_library = about.dependency and about.dependency.name not in (PROJECT, STDLIB)
    for home in filter(api.sources.exists, _exception_modules(about.real.partition(".")[0])) if is_library else ():
        names = members.public_names(api, api.module(home))
        closeness, close = alike(raising.name, names)
        for name in [raising.name, *close] if closeness.is_sure else [raising.name]:
            classes = solid(api.resolve(f"{home}.{name}")) if name in names else []
            if any(isinstance(each, ClassObject) and is_of(each.of, "builtins.Exception") for each in classes):
                return Hint(f"catch {home}.{name} at {handler}; have the double raise that", (name,))
    return Hint(f"catch what the real does on that failure at {handler}, and have the double do the same")


RULE = Rule(
    "invented-exception",
    "A double raises what the real does not, and production catches only that.",
    (Check(Raising, _raised, hint=_hint),),
)
