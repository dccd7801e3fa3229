"""The questions that only the project's own code can answer, with the answers for when it is not consulted."""

from __future__ import annotations

import ast

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import Function, Instance, Real, Unknown
from mockfidelity.api.scopes import Scope
from mockfidelity.core.reasons import Reason

# A call, the scope that makes it, and its callee, which is None if the call only may be to the function.
Caller = tuple[ast.Call, Scope, Function | None]


class Production:
    """`binding.binder.Binder` gives the real answers."""

    def callers(self, scope: Scope) -> list[Caller] | None:
        """Return production's calls of a function, or None if they cannot all be followed."""
        return None

    def passed_by_callers(self, scope: Scope, name: str) -> Real:
        """Return what a function's callers pass for a parameter."""
        return Unknown(f"{scope.path} takes it from its caller", code=Reason.UNBOUND)

    def passed_by_decorators(self, scope: Scope, name: str) -> list[Real]:
        """Return what a wrapper around a function may put in the place of one of its arguments."""
        return []

    def assigned_elsewhere(self, holder: Real, name: str) -> list[Real]:
        """Return what code outside a class or module assigns to one of its attributes."""
        return []

    def assigned_anywhere(self, name: str) -> list[Real]:
        """Return every value that production assigns to an attribute of this name, on any object."""
        return []

    def is_called(self, method: Scope) -> bool:
        """Tell whether anything in a method's library, or in production, may call it."""
        return True

    def classes_named(self, name: str) -> list[Real]:
        """Return the classes of this name that production defines or imports."""
        return []

    def subclasses(self, cls: Class) -> list[Class]:
        """Return production's classes that derive from one."""
        return []

    def overriding(self, instance: Instance, name: str) -> list[Instance]:
        """Return the subclasses that have their own say about a member."""
        return []
