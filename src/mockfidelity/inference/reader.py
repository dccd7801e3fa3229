"""Answer an `Api`'s questions from source alone."""

from __future__ import annotations

import ast
from collections.abc import Callable

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import ANY, CYCLE, Arguments, Frame, Instance, Lookup, Real, Unknown, arms, each
from mockfidelity.api.scopes import END, Definition, Scope
from mockfidelity.inference import calls, expressions, members, names, typehints
from mockfidelity.inference.classes import InferredClass
from mockfidelity.inference.engine import Api


class Reader(Api):
    """Reads libraries. `binding.binder.Binder` adds what only the project's own code can tell."""

    def infer(self, node: ast.expr, frame: Frame) -> Real:
        real: Real = self.remember((node, frame), frame.scope.module, lambda: self._infer(node, frame))
        return real

    def _infer(self, node: ast.expr, frame: Frame) -> Real:
        return expressions.infer(self, node, frame)

    def named(self, node: ast.expr, frame: Frame) -> Real:
        if isinstance(node, ast.Name):
            return names.resolve(self, node.id, END, frame, as_type=True)
        if isinstance(node, ast.Attribute):
            return self.attribute(self.named(node.value, frame), node.attr)
        return ANY

    def annotation(self, node: ast.expr, frame: Frame) -> Real:
        def read() -> Real:
            with self.aside():
                return typehints.annotation(self, node, Frame(frame.scope))

        real: Real = self.remember(("annotation", node), frame.scope.module, read)
        return ANY if real == CYCLE else real

    def as_type(self, value: Real) -> Real:
        return typehints.as_type(self, value)

    def member(self, holder: Real, name: str) -> Lookup:
        return members.lookup(self, holder, name)

    def result(self, callee: Real, arguments: Arguments) -> Real:
        return each(callee, lambda arm: calls.result(self, arm, arguments))

    def class_at(self, scope: Scope) -> Class:
        if scope not in self.library.classes:
            self.library.classes[scope] = InferredClass(self, scope)
        return self.library.classes[scope]

    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        scope = definition if isinstance(definition, Scope) else definition.scope
        if scope.module.is_stub:
            return annotation
        if not typehints.is_vague(annotation) or any(not isinstance(arm, Unknown) for arm in arms(annotation)):
            return self._behind_proxy(annotation, flow, scope) or annotation
        return flow()

    def _behind_proxy(self, annotation: Real, flow: Callable[[], Real], scope: Scope) -> Real | None:
        """A global may be declared as the class that its proxy forwards to, as Flask's are."""
        if not isinstance(annotation, Instance) or scope.parent or annotation.cls.module.name == "builtins":
            return None
        with self.aside():
            made = flow()
        is_proxy = isinstance(made, Instance) and made.cls is not annotation.cls and made.cls.find("__getattr__")
        return annotation.with_settings(proxy=made) if is_proxy else None
