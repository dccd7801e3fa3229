"""SQLAlchemy 2, with Flask-SQLAlchemy and SQLModel: mapped classes, statements and their results."""

from __future__ import annotations

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.sqlalchemy import models, results, statements

_PACKAGES = ("sqlalchemy.", "flask_sqlalchemy.", "sqlmodel.")
_EXTENSION = "flask_sqlalchemy.extension.SQLAlchemy"
_MEMOIZING = "sqlalchemy.util.langhelpers.HasMemoized"
_BASE_MAKERS = ("sqlalchemy.orm.decl_api.declarative_base", "sqlalchemy.ext.declarative.declarative_base")


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Lookup | a.Signature | list[str] | None:
    match question:
        case a.MemberQuestion(holder=a.ClassObject(of=a.Instance() as model), name="query") if a.is_of(
            model, models.FLASK
        ):
            return statements.query_property(api, question, model)
        case a.MemberQuestion(holder=a.Instance() as model) if models.is_mapped(model):
            return models.member(api, question, model)
        case a.MemberQuestion(holder=a.ClassObject(of=a.Instance() as model)) if models.is_mapped(model):
            return models.member(api, question, model)
        case a.MemberQuestion(holder=a.Instance() as holder) if holder.cls.path == results.ROW:
            return results.row_member(api, holder, question.name)
        case a.MemberQuestion(holder=a.Instance() as holder) if a.is_of(holder, _MEMOIZING):
            # These set attributes by computed names only to remember what their own properties gave.
            return a.declared(api, holder, question.name, ("sqlalchemy.util.",))
        case a.MemberQuestion(holder=holder) if a.is_of(holder, _EXTENSION):
            return _of_extension(api, question)
        case (
            a.MemberQuestion(holder=a.Instance() as plain)
            | a.MemberQuestion(holder=a.ClassObject(of=a.Instance() as plain))
        ) if models.is_mapped_by_call(api, plain):
            return _of_plain_class(question, plain)
        case a.ConstructorQuestion(instance=plain) if models.is_mapped_by_call(
            api, plain
        ) and not models.has_constructor(api, plain):
            return orm.dynamic(f"{plain.cls.name} takes its mapped attributes as keywords")
        case a.NamesQuestion(holder=holder) if a.is_of(holder, results.ROW):
            return [*question.default(), *dict(statements.selection_of(holder).columns)]
        case a.ConstructorQuestion(instance=model) if models.is_mapped(model) and not models.has_constructor(
            api, model
        ):
            return orm.dynamic(f"{model.cls.name} takes its mapped attributes as keywords")
        case a.CallQuestion(callee=a.ClassObject(of=a.Instance() as model)) if models.is_mapped(model):
            return models.constructor(api, model, question.arguments)
        case a.CallQuestion(path=path) if path.endswith(".filter_by") and path.startswith(_PACKAGES):
            return statements.filter_by(api, question)
        case a.ResultQuestion(path=path) if path in _BASE_MAKERS:
            is_plain = all(
                each.name in ("metadata", "name", "type_annotation_map") for each in question.arguments.given
            )
            if not is_plain or question.arguments.more_keywords:
                return orm.dynamic("that declarative base is made to order")
            return api.resolve(models.DECLARATIVE)
        case a.ResultQuestion(path=path) if path.startswith(_PACKAGES):
            return results.result(api, question) or statements.result(api, question)
    return None


def _of_extension(api: a.Api, question: a.MemberQuestion) -> a.Lookup:
    """Flask-SQLAlchemy's `db` makes a base for models, and passes other names on to SQLAlchemy's modules."""
    found = question.default()
    if question.name == "Model":
        return orm.derived(question.holder, "Model", lambda: api.resolve(models.FLASK))
    if (
        not isinstance(found, a.Member)
        or found.kind is not a.MemberKind.DYNAMIC
        or question.name in ("relation", "event")
    ):
        return found
    answers = [api.member(a.ModuleObject(module), question.name) for module in ("sqlalchemy", "sqlalchemy.orm")]
    if all(isinstance(answer, a.Absent) for answer in answers) and not a.assignments(api, question.name):
        return a.Absent(question.holder, question.name)
    return next((answer for answer in answers if isinstance(answer, a.Member)), found)


def _of_plain_class(question: a.MemberQuestion, model: a.Instance) -> a.Lookup:
    """A mapper gives a class its table's columns, and puts descriptors in place of the attributes that it has."""
    found = question.default()
    is_replaced = isinstance(found, a.Member) and found.kind is a.MemberKind.ATTRIBUTE and question.holder != model
    if (isinstance(found, a.Absent) or is_replaced) and not question.name.endswith("__"):
        return orm.dynamic(f"{model.cls.name} is mapped at run time")
    return found
