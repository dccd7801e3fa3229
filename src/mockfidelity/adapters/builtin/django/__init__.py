"""Django and REST framework: models, managers and query sets, requests, settings and the cache."""

from __future__ import annotations

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.django import configuration, fields, lookups, models, queries, requests

_FORM = "django.forms.forms.BaseForm"
_SERIALIZER = "rest_framework.serializers.BaseSerializer"


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Lookup | a.Signature | list[str] | None:
    match question:
        case a.MemberQuestion(holder=a.Instance() as model) if a.is_of(model, fields.MODEL):
            return models.member(api, model, model, question.name)
        case a.MemberQuestion(holder=a.ClassObject(of=a.Instance() as model)) if a.is_of(model, fields.MODEL):
            return models.member(api, question.holder, model, question.name)
        case a.MemberQuestion(holder=a.Instance() as holder) if a.is_of(holder, queries.MANAGER, queries.QUERY_SET):
            return queries.member(api, holder, question.name)
        case a.MemberQuestion(holder=a.ClassObject(of=kind), name="as_manager") if a.is_of(kind, queries.QUERY_SET):
            return queries.as_manager(api, question.holder, kind)
        case a.MemberQuestion(holder=holder) if a.is_of(holder, fields.ANONYMOUS):
            return models.of_anonymous_user(api, holder, question.name)
        case a.ResultQuestion(path="rest_framework.request.Request.query_params"):
            return api.instance("django.http.request.QueryDict")
        case a.MemberQuestion(holder=holder) if a.is_of(holder, "django.core.management.color.Style"):
            return orm.dynamic("a style is given a function for each role in its palette")
        case a.MemberQuestion(holder=holder) if a.is_of(holder, _FORM, _SERIALIZER):
            # Their metaclasses only gather the declared fields.
            return a.declared(api, holder, question.name, ("django.forms.", "rest_framework."))
        case a.ResultQuestion(callee=a.ClassObject(of=made), arguments=arguments) if a.is_of(made, _SERIALIZER):
            is_list = arguments.more_keywords or (arguments.find("many") and arguments.literal("many") is not False)
            return orm.dynamic("with many=True, it makes a serializer of lists") if is_list else None
        case a.MemberQuestion():
            return requests.member(api, question) or configuration.member(api, question)
        case a.NamesQuestion(holder=holder) if a.is_of(holder, queries.MANAGER):
            return [*question.default(), *queries.proxied_names(api, holder)]
        case a.ParameterQuestion():
            return requests.given(api, question)
        case a.CallQuestion():
            return lookups.accepted(api, question)
        case a.ResultQuestion(path="django.contrib.auth.get_user_model"):
            return a.each(fields.user_model(api), a.ClassObject)
        case a.ResultQuestion(path=path) if path.startswith("django."):
            return queries.result(api, question)
    return None
