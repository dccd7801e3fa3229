"""What sessions, results and queries hand out: rows, or the first column's value."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.sqlalchemy import models
from mockfidelity.adapters.builtin.sqlalchemy.statements import (
    QUERY,
    SELECT_OF_SCALAR,
    UNKNOWN_COLUMN,
    Selection,
    selected,
    selection_of,
)

ROW = "sqlalchemy.engine.row.Row"
_RESULT = "sqlalchemy.engine.result.Result"
_CURSOR = "sqlalchemy.engine.cursor.CursorResult"
_SCALARS = "sqlalchemy.engine.result.ScalarResult"
_SESSIONS = ("sqlalchemy.orm.session.Session", "sqlalchemy.orm.scoping.scoped_session")
_ASYNC_SESSIONS = ("sqlalchemy.ext.asyncio.session.AsyncSession", "sqlalchemy.ext.asyncio.scoping.async_scoped_session")
_CONNECTION = "sqlalchemy.engine.base.Connection"
_ASYNC_CONNECTION = "sqlalchemy.ext.asyncio.engine.AsyncConnection"
_ONE_VALUE = ("scalar", "scalar_one", "scalar_one_or_none")
_ONE_ROW = ("first", "one", "one_or_none", "fetchone", "__next__", "first_or_404", "one_or_404")


def result(api: a.Api, question: a.ResultQuestion) -> a.Real | None:
    receiver = question.callee.receiver if isinstance(question.callee, a.Function) else None
    method = question.path.rpartition(".")[2]
    if not isinstance(receiver, a.Instance):
        return None
    if a.is_of(receiver, *_SESSIONS, _CONNECTION):
        return _executed(api, receiver, method, question.arguments)
    if a.is_of(receiver, *_ASYNC_SESSIONS, _ASYNC_CONNECTION):
        return (found := _executed(api, receiver, method, question.arguments)) and api.coroutine(found)
    if a.is_of(receiver, _RESULT):
        return _fetched(api, receiver, method, question.arguments)
    if a.is_of(receiver, "sqlalchemy.ext.asyncio.result.AsyncResult") and method in _ONE_VALUE:
        return api.coroutine(UNKNOWN_COLUMN)
    if a.is_of(receiver, QUERY) and receiver.setting("selection"):
        return _queried(api, selection_of(receiver), method)
    return None


def _executed(api: a.Api, runner: a.Instance, method: str, arguments: a.Arguments) -> a.Real | None:
    if method == "query":
        if a.mentions(api, "query_cls") or a.mentions(api, "query_class"):
            return orm.dynamic("production chooses the class of its queries")
        # Flask-SQLAlchemy's sessions make its own kind.
        is_flask = a.mentions(api, "SQLAlchemy") and isinstance(api.module("flask_sqlalchemy"), a.ModuleObject)
        made = api.instance("flask_sqlalchemy.query.Query" if is_flask else QUERY)
        return orm.configured(made, selection=selected(api, arguments))
    given = arguments.find("statement", 0)
    if given is None or method not in ("execute", "exec", "scalar", "scalars"):
        return None
    # A connection gives a model's columns, where a session gives the model.
    is_connection = a.is_of(runner, _CONNECTION, _ASYNC_CONNECTION)

    def run(statement: a.Real) -> a.Real:
        selection = Selection() if is_connection else selection_of(statement)
        if method == "scalar":
            return a.union([selection.first, api.none])
        if method == "scalars" or (method == "exec" and a.is_of(statement, SELECT_OF_SCALAR)):
            return api.instance(_SCALARS, selection.first)
        if method == "exec" and not selection.columns:
            return UNKNOWN_COLUMN
        # What changes rows gives a result that also counts them.
        kinds = [_CURSOR] if is_connection else [_RESULT, *[_CURSOR] * (not selection.columns)]
        return orm.configured(a.union(map(api.instance, kinds)), selection=selection)

    return a.union(map(run, a.arms(given.real())))


def _fetched(api: a.Api, holder: a.Instance, method: str, arguments: a.Arguments) -> a.Real | None:
    selection = selection_of(holder)
    if method in _ONE_VALUE:
        return a.union([selection.first, api.none])
    if method == "scalars":
        return api.instance(_SCALARS, UNKNOWN_COLUMN if arguments.given else selection.first)
    if method in ("unique", "yield_per", "tuples", "t"):
        return holder
    return _rows(api, _row(api, selection), method)


def _queried(api: a.Api, selection: Selection, method: str) -> a.Real | None:
    """A query for just one model gives its instances, and any other gives rows."""
    if method == "scalar":
        return a.union([selection.first, api.none])
    is_model = len(selection.columns) == 1 and models.is_mapped(selection.first)
    item = UNKNOWN_COLUMN if not selection.is_whole else selection.first if is_model else _row(api, selection)
    return _rows(api, item, "first" if method in ("get", "get_or_404") else method)


def _rows(api: a.Api, row: a.Real, method: str) -> a.Real | None:
    if method in _ONE_ROW:
        return a.union([row, api.none])
    if method in ("all", "fetchall", "fetchmany"):
        return api.builtin("list", row)
    return api.builtin("typing.Iterator", row) if method == "__iter__" else None


def _row(api: a.Api, selection: Selection) -> a.Real:
    row = api.instance(ROW, exact=True)
    if not isinstance(row, a.Instance):
        return row
    items = tuple(value for _, value in selection.columns) if selection.is_whole else None
    return replace(row, items=items).with_settings(selection=selection)


def row_member(api: a.Api, row: a.Instance, name: str) -> a.Lookup | None:
    selection = selection_of(row)
    if (value := dict(selection.columns).get(name)) is not None:
        return orm.derived(row, name, a.known(value))
    if not selection.is_whole:
        # A column hides the tuple's method of the same name.
        return orm.dynamic(f"the row may have a column {name}") if name in ("count", "index") else None
    found = a.declared(api, row, name, ("sqlalchemy.",))
    is_absent = isinstance(found, a.Absent) or (isinstance(found, a.Member) and found.kind is a.MemberKind.DYNAMIC)
    return a.Absent(row, name, certain=True) if is_absent and name[0] != "_" else found
