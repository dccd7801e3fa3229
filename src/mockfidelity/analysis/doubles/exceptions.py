"""Find the handlers that only a double can trigger. "Never raises" cannot be proved, so this asks for evidence."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mockfidelity.analysis import wording
from mockfidelity.analysis.use_check import UseCheck
from mockfidelity.api.dependents import depends_on
from mockfidelity.api.reals import ClassObject, Instance, doubts, is_of, solid
from mockfidelity.api.scopes import Scope, last_name
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles.mentions import Mentions
from mockfidelity.binding.doubles.model import Double, Raise
from mockfidelity.binding.doubles.recorded import scope_at
from mockfidelity.binding.syntax import ancestry
from mockfidelity.core.findings import PROJECT, STDLIB, Dependency, Finding
from mockfidelity.core.layout import FileRole
from mockfidelity.core.sightings import Op
from mockfidelity.inference import naming, symbols
from mockfidelity.inference.questions import RaisesQuestion
from mockfidelity.rules import invented_exception

_CATCH_ALLS = ("Exception", "BaseException")


def _caught_around(node: ast.AST, scope: Scope) -> Iterator[ast.expr | None]:
    """Yield each class that a handler around a call names, with None for a bare `except`."""
    for child, parent in ancestry(node, scope):
        for handler in parent.handlers if isinstance(parent, ast.Try) and child in parent.body else ():
            yield from handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]


class Exceptions:
    def __init__(self, api: Binder, uses: Mapping[int, UseCheck]) -> None:
        self._api, self._uses = api, uses
        self._production = Mentions(api.sources, api.sources.production)

    def findings(self, double: Double) -> Iterator[Finding]:
        for raised in dict.fromkeys(double.raises):
            members = [
                i
                for i in double.observations
                if i not in double.calls and self._uses[i].binding.member == raised.member
            ]
            for index in members if raised.member else double.calls:
                check = self._uses[index]
                if check.binding.site.op is Op.CALL and not doubts(check.binding.real):
                    yield from (replace(each, observations=(index,)) for each in self._at_call(raised, check))

    def _at_call(self, raised: Raise, check: UseCheck) -> Iterator[Finding]:
        api, binding, use = self._api, check.binding, check.use
        caught = list(_caught_around(binding.node, binding.scope))
        exact = next((node for node in caught if node and last_name(node) == raised.name), None)
        if (
            exact is None
            or raised.name in _CATCH_ALLS
            or use is None
            or use.callee is None
            or len(binding.candidates()) > 1
        ):
            return
        subject = wording.subject(api, use.called)
        home = naming.dependency(api, use.callee) or subject.dependency
        others = [node for node in caught if node is not exact]
        classes = [each for node in others if node for each in solid(api.as_type(api.infer(node, binding.frame)))]
        # Beside a handler for the real's own errors, one more does no harm.
        if home is None or (home.name != STDLIB and any(naming.dependency(api, each) == home for each in classes)):
            return
        # A test may make up a class for `client.exceptions.Name`, and then the handler shows the real one.
        named = (raised.exception, api.as_type(api.infer(exact, binding.frame)))
        exception = next((each for each in named if isinstance(each, Instance) and self._is_real(each)), None)
        why = api.ask(
            RaisesQuestion(symbols.path_of(use.callee), use.callee, binding.arguments, exception, raised.name)
        )
        is_covered = any(node is None or last_name(node) in _CATCH_ALLS for node in others)
        if not why and exception and not is_covered and home.name != PROJECT:
            why = self._evidence(exception, subject.real.partition(".")[0], home)
        if why and raised.at.place:
            handler = api.evidence(binding.scope.module, exact.lineno)
            scope = scope_at(api, raised.at.place)
            yield replace(
                invented_exception.check(subject.title, raised.name, why, raised.at, handler),
                function=f"{raised.at.place.file}:{scope.qualname if scope else ''}",
                definition=subject.definition,
                dependency=subject.dependency,
            )

    def _is_real(self, exception: Instance) -> bool:
        return self._api.sources.files.role(exception.cls.module.path) is not FileRole.TEST

    def _evidence(self, exception: Instance, package: str, home: Dependency) -> str:
        cls, owner = exception.cls, naming.dependency(self._api, exception)
        if owner is None or (owner == home and home.name != STDLIB) or not is_of(exception, "builtins.Exception"):
            return ""
        if owner.name == PROJECT:
            return "" if self._is_raised(cls.name) else "it is the project's own, and nothing in production raises it"
        if owner.name != STDLIB and (home.name == STDLIB or not depends_on(self._api.sources, home.name, owner.name)):
            return f"that class is {owner.name}'s, on which {package} does not depend"
        for module in (package, f"{package}.exceptions", f"{package}.errors") if home.name != STDLIB else ():
            for namesake in solid(self._api.attribute(self._api.module(module), cls.name)):
                made = namesake.of if isinstance(namesake, ClassObject) else None
                if (
                    isinstance(made, Instance)
                    and cls not in made.cls.mro
                    and naming.dependency(self._api, made) == home
                ):
                    return f"it raises its own {naming.public_path(self._api, made)}, which is unrelated"
        return ""

    def _is_raised(self, name: str) -> bool:
        """Any mention but a handler's, such as a subclass or a table of errors, may lead to a raise."""
        for node, scope in self._production.named(name):
            if not any(
                isinstance(parent, ast.ExceptHandler) and child is parent.type
                for child, parent in ancestry(node, scope)
            ):
                return True
        return False
