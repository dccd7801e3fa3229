"""Bind a value as if the project's own annotations on results and variables were not there."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import replace

from mockfidelity.api.reals import Data, Real, Unknown, arms, doubts, solid
from mockfidelity.api.scopes import Definition, Scope, Source
from mockfidelity.binding.binder import Binder, Project
from mockfidelity.core.reasons import Reason


class Unsupported(Unknown):
    """An annotation of the project's that the code under it does not bear out."""


class Unannotated(Binder):
    """Nothing checks `-> dict[str, Any]` on a function that returns `json.loads(text)`, so it may well be wrong."""

    def __init__(self, project: Project) -> None:
        apart = copy(project)
        apart.library = replace(project.library, memo={})
        super().__init__(apart)

    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        scope = definition if isinstance(definition, Scope) else definition.scope
        is_parameter = isinstance(definition, Definition) and definition.source is Source.PARAMETER
        if scope.module.is_project and not is_parameter and solid(annotation):
            with self.aside():
                real = flow()
            if Data() in arms(real) or any(arm.code in (Reason.UNTYPED, Reason.OPEN_TYPE) for arm in doubts(real)):
                line = (definition.node if isinstance(definition, Scope) else definition.target).lineno
                place = self.evidence(scope.module, line).place
                return Unsupported(f"only the annotation at {place} says what it is", code=Reason.ANNOTATION_ONLY)
        return super().declared(annotation, flow, definition)
