"""Bind a value as if the project's own annotations on results and variables were not there."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import replace

from mockfidelity.api.reals import Data, Instance, Real, Routine, Unknown, arms, doubts, solid
from mockfidelity.api.scopes import Definition, Scope, Source
from mockfidelity.binding.binder import Binder, Project
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.memo import Memory


class Unsupported(Unknown):
    """An annotation of the project's that the code under it does not bear out."""


class Unannotated(Binder):
    """Nothing checks `-> dict[str, Any]` on a function that returns `json.loads(text)`, so it may well be wrong."""

    def __init__(self, project: Project) -> None:
        apart = copy(project)
        apart.library = replace(project.library, memo=Memory())
        super().__init__(apart)

    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        scope = definition if isinstance(definition, Scope) else definition.scope
        if not scope.module.is_project or not solid(annotation):
            return super().declared(annotation, flow, definition)
        line = (definition.node if isinstance(definition, Scope) else definition.target).lineno
        text = f"only the annotation at {self.evidence(scope.module, line).place} says what it is"
        unsupported = Unsupported(text, code=Reason.ANNOTATION_ONLY)
        if _has_callable(annotation):
            return unsupported
        if isinstance(definition, Scope) or definition.source is not Source.PARAMETER:
            with self.aside():
                real = flow()
            if Data() in arms(real) or any(arm.code in (Reason.UNTYPED, Reason.OPEN_TYPE) for arm in doubts(real)):
                return unsupported
            if isinstance(real, Instance) and real.args and not any(map(solid, real.args)):
                # `items: list[tuple] = []` shows the list, but not what goes in it.
                return replace(real, args=(unsupported,) * len(real.args))
        return super().declared(annotation, flow, definition)


def _has_callable(annotation: Real) -> bool:
    """No body stands behind the result that a `Callable[..., X]` promises."""
    return any(
        isinstance(arm, Routine) or (isinstance(arm, Instance) and any(map(_has_callable, arm.args)))
        for arm in arms(annotation)
    )
