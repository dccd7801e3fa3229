"""`select()` and `Query`, which remember what they select, so that their results can be known."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import partial

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.sqlalchemy import models

QUERY = "sqlalchemy.orm.query.Query"
SELECT_OF_SCALAR = "sqlmodel.sql._expression_select_cls.SelectOfScalar"
_SELECTS = {
    "sqlalchemy.sql._selectable_constructors.select": "sqlalchemy.sql.selectable.Select",
    "sqlmodel.sql._expression_select_gen.select": "sqlmodel.sql._expression_select_cls.Select",
}
_NARROWING = {"where", "filter", "filter_by", "having", "group_by", "order_by", "distinct", "limit", "offset", "slice"}
_NARROWING |= {"options", "execution_options", "params", "with_for_update", "populate_existing", "yield_per", "fetch"}
_JOINING = {"join", "outerjoin", "join_from", "outerjoin_from", "select_from"}
UNKNOWN_COLUMN = a.Unknown("what the statement selects is not known", code=a.Reason.NOT_FOLLOWED)


@dataclass(frozen=True)
class Selection:
    """The name and value of the first columns, which are all of them if it `is_whole`.

    `subject` is the model whose attributes `filter_by` takes.
    """

    columns: tuple[tuple[str, a.Real], ...] = ()
    is_whole: bool = False
    subject: a.Instance | None = None

    @property
    def first(self) -> a.Real:
        return self.columns[0][1] if self.columns else UNKNOWN_COLUMN


def selection_of(real: a.Real | None) -> Selection:
    found = real.setting("selection") if isinstance(real, a.Instance) else None
    return found or Selection()


def selected(api: a.Api, arguments: a.Arguments) -> Selection:
    columns: list[tuple[str, a.Real]] = []
    subjects: set[a.Instance | None] = set()
    for argument in arguments.positional:
        match argument.node, argument.real():
            case ast.Call(func=ast.Attribute(attr="label"), args=[ast.Constant(value=str() as name)]), _:
                columns.append((name, UNKNOWN_COLUMN))
                subjects.add(None)
            case _, a.ClassObject(of=a.Instance() as model) if models.is_mapped(model):
                # The name is that of the class itself, which an inexact one may not be.
                if not model.exact:
                    return Selection((*columns, (model.cls.name, model)))
                columns.append((model.cls.name, replace(model, exact=False)))
                subjects.add(replace(model, exact=False))
            case _, a.Instance() as column if column.setting("key"):
                columns.append((column.setting("key"), api.attribute(column.setting("model"), column.setting("key"))))
                subjects.add(column.setting("model"))
            case _:
                # A table or a text may stand for any number of columns.
                return Selection(tuple(columns))
    # A name that comes twice is given a suffix.
    is_whole = not arguments.more_positional and len(dict(columns)) == len(columns) > 0
    return Selection(tuple(columns), is_whole, subjects.pop() if is_whole and len(subjects) == 1 else None)


def result(api: a.Api, question: a.ResultQuestion) -> a.Real | None:
    arguments, method = question.arguments, question.path.rpartition(".")[2]
    if made := _SELECTS.get(question.path):
        if made.startswith("sqlmodel.") and arguments.more_positional:
            return UNKNOWN_COLUMN
        is_scalar = made.startswith("sqlmodel.") and len(arguments.positional) == 1
        return orm.configured(api.instance(SELECT_OF_SCALAR if is_scalar else made), selection=selected(api, arguments))
    receiver = question.callee.receiver if isinstance(question.callee, a.Function) else None
    if not isinstance(receiver, a.Instance) or not receiver.setting("selection"):
        return None
    if method in _NARROWING:
        return receiver
    if method in _JOINING:
        return receiver.with_settings(selection=replace(selection_of(receiver), subject=None))
    # Any other method that gives the statement back may have changed what it selects.
    forgetful = receiver.with_settings(selection=Selection())
    return a.union(forgetful if arm == receiver else arm for arm in a.arms(question.default()))


def query_property(api: a.Api, question: a.MemberQuestion, model: a.Instance) -> a.Lookup:
    """Flask-SQLAlchemy's `Model.query`, unless production chooses a class of its own for it."""
    found = a.declared(api, question.holder, "query")
    if not isinstance(found, a.Member) or not found.scope or found.scope.path != models.FLASK:
        return models.member(api, question, model)
    if a.mentions(api, "query_class"):
        return replace(found, value=a.known(orm.dynamic("production chooses the class of its queries")))
    selection = selected(api, a.Arguments.of(question.holder))
    return replace(
        found, value=lambda: orm.configured(api.instance("flask_sqlalchemy.query.Query"), selection=selection)
    )


def filter_by(api: a.Api, question: a.CallQuestion) -> a.Signature | a.Unknown:
    subject = selection_of(question.callee.receiver).subject if isinstance(question.callee, a.Function) else None
    if subject is None:
        return a.Unknown("which model filter_by() looks at is not known", code=a.Reason.NOT_FOLLOWED)
    return orm.keywords(question.arguments, partial(models.offers, api, subject), models.attribute_names(api, subject))
