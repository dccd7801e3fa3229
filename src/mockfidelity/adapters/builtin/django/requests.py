"""The request that a view is given, with what middleware adds to it, and REST framework's wrapper around it."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.django import fields

_PLAIN = "django.http.request.HttpRequest"
_REST = "rest_framework.request.Request"
_VIEW = "django.views.generic.base.View"
_REST_VIEW = "rest_framework.views.APIView"
_REST_PARTS = {"permissions.BasePermission", "authentication.BaseAuthentication", "throttling.BaseThrottle"}
_REST_PARTS |= {"filters.BaseFilterBackend", "pagination.BasePagination", "views.APIView"}
# These run before REST framework has wrapped the request.
_EARLY = ("dispatch", "setup", "initialize_request", "get_parser_context", "__init__")
_HANDLERS = ("get", "post", "put", "patch", "delete", "head", "options", "dispatch")
_VIEW_DECORATORS = ("django.views.decorators.", "django.contrib.auth.decorators.")


def given(api: a.Api, question: a.ParameterQuestion) -> a.Real | None:
    function = a.FunctionView.of(api, question.function)
    owner = function.owner
    if question.name != "request" and (owner or not function.decorators):
        return None
    is_first = question.name in list(function.parameters)[bool(owner) :][:1]
    paths = [each.path for each in function.decorators]
    in_rest_class = owner and owner.derives_from(*(f"rest_framework.{part}" for part in _REST_PARTS))
    if (in_rest_class and function.name not in _EARLY) or (is_first and "rest_framework.decorators.api_view" in paths):
        return _or_subclass(api, question, _REST)
    if not is_first or in_rest_class or not all(path.startswith(_VIEW_DECORATORS) for path in paths):
        return None
    if owner:
        is_view = owner.derives_from(_VIEW) and function.name in _HANDLERS and not owner.reshaped("django.")
    else:
        routes = (each for each in a.mentions(api, function.name) if each.parent.name in ("path", "re_path"))
        is_view = any(getattr(each.real(), "scope", None) is function.scope for each in routes if not each.is_text)
    return orm.configured(_or_subclass(api, question, _PLAIN), is_unwrapped=True) if is_view else None


def _or_subclass(api: a.Api, question: a.ParameterQuestion, path: str) -> a.Real:
    """A project may annotate the request with a subclass, to declare what its middleware adds."""
    written = [arm for arm in a.solid(question.default()) if isinstance(arm, a.Instance) and arm.cls.module.is_project]
    return a.union([api.instance(path), *written])


def member(api: a.Api, question: a.MemberQuestion) -> a.Lookup | None:
    holder, name = question.holder, question.name
    if name == "request" and a.is_of(holder, _REST_VIEW):
        return orm.derived(holder, name, lambda: api.instance(_REST))
    if not isinstance(holder, a.Instance) or not a.is_of(holder, _PLAIN, _REST) or name.startswith("__"):
        return None
    found = a.declared(api, holder, name, ("rest_framework.",))
    if a.is_of(holder, _REST):
        return _forwarded(api, holder, found) if isinstance(found, a.Absent) else found
    return _added(api, holder, found) if isinstance(found, a.Absent) else found


def _forwarded(api: a.Api, wrapper: a.Instance, absent: a.Absent) -> a.Lookup:
    """REST framework's request passes what it lacks on to Django's, which is the server's kind."""
    kinds = ("django.core.handlers.wsgi.WSGIRequest", "django.core.handlers.asgi.ASGIRequest")
    answers = [api.member(orm.configured(api.instance(kind), is_unwrapped=True), absent.name) for kind in kinds]
    found = next((answer for answer in answers if not isinstance(answer, a.Absent)), absent)
    return replace(found, holder=wrapper) if isinstance(found, a.Member) else found


def _is_set(api: a.Api, name: str, also: str = "") -> bool:
    """Middleware seldom annotates its request, but nearly always calls it that."""
    return any(each.holder.name.lower().endswith(("request", "req")) for each in a.assignments(api, name, also))


def _added(api: a.Api, request: a.Instance, absent: a.Absent) -> a.Lookup:
    name = absent.name
    if name == "user" and not _is_set(api, name):
        return orm.derived(request, name, lambda: a.union([fields.user_model(api), api.instance(fields.ANONYMOUS)]))
    if name == "session" and not _is_set(api, name):
        return orm.derived(request, name, lambda: api.instance("django.contrib.sessions.backends.base.SessionBase"))
    if _is_set(api, name, also="django"):
        return a.Unknown(f"middleware or a view may set request.{name}", code=a.Reason.SET_ELSEWHERE)
    # Code that is annotated with Django's request is often handed REST framework's.
    if not request.setting("is_unwrapped") and a.mentions(api, "rest_framework"):
        wrapper = api.instance(_REST)
        if isinstance(wrapper, a.Instance) and isinstance(
            a.declared(api, wrapper, name, ("rest_framework.",)), a.Member
        ):
            return a.Unknown(f"it may be REST framework's request, which has {name}", code=a.Reason.AMBIGUOUS)
    return absent
