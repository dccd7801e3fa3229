"""Rewrite the assertions of a watched module as pytest would, so that they are both explained and watched."""

from __future__ import annotations

import ast
from typing import Any

from _pytest.assertion.rewrite import AssertionRewriter

from mockfidelity.observe.rewrite import is_hook


class _PastOurHooks(AssertionRewriter):
    """A hook returns its first argument, so a failure's message explains that alone."""

    def visit_Call(self, call: ast.Call) -> tuple[ast.Name, str]:
        if not is_hook(call):
            return super().visit_Call(call)
        value, explanation = self.visit(call.args[0])
        return self.assign(ast.Call(call.func, [value, *call.args[1:]], [])), explanation


def explain(tree: ast.Module, source: bytes, path: str, config: Any) -> None:
    _PastOurHooks(path, config, source).run(tree)
