"""What libraries call things, where a habit from another library or an older release leads no spelling to it."""

from __future__ import annotations

from mockfidelity import adapters as a

_PROMPT_TOKENS = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens"}
_INPUT_TOKENS = {right: wrong for wrong, right in _PROMPT_TOKENS.items()}
# By the class as findings name it. A member is offered only if the installed release has it.
_RENAMED = {
    "httpx.Response": {"ok": "is_success", "iter_content": "iter_bytes"},
    "requests.Response": {"is_success": "ok", "iter_bytes": "iter_content"},
    "aiohttp.ClientResponse": {"is_success": "ok"},
    "openai.types.CompletionUsage": _PROMPT_TOKENS,
    "openai.types.responses.ResponseUsage": _INPUT_TOKENS,
    "anthropic.types.Usage": _INPUT_TOKENS,
    "botocore.client.S3": {"delete_file": "delete_object", "object_exists": "head_object"},
    "django.db.models.QuerySet": {"one_or_none": "first", "one": "get", "filter_by": "filter"},
    "django.http.HttpRequest": {"query_params": "GET", "args": "GET", "form": "POST"},
}
_RUNNING = a.Remedy("use `poll() is None`", ("poll",))
_DJANGO_BODY = a.Remedy("use json.loads(request.body), or request.POST for a form", ("body", "POST"))
_REWRITTEN = {
    "subprocess.Popen.is_alive": _RUNNING,
    "subprocess.Popen.is_running": _RUNNING,
    "django.http.HttpRequest.data": _DJANGO_BODY,
    "django.http.HttpRequest.json": _DJANGO_BODY,
    "pymongo.synchronous.cursor.Cursor.count": a.Remedy(
        "use the collection's count_documents(filter)", ("collection",)
    ),
}
_KEYWORDS = {("httpx", "allow_redirects"): "follow_redirects", ("requests", "follow_redirects"): "allow_redirects"}
_STRIPE_LISTS = {"invoices": "Invoice", "invoice_items": "InvoiceItem", "charges": "Charge"}
_COPIES = {
    "attr": "attrs.evolve(x, {}=...)",
    "attrs": "attrs.evolve(x, {}=...)",
    "dataclasses": "dataclasses.replace(x, {}=...)",
}


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Remedy | None:
    if not isinstance(question, a.RemedyQuestion):
        return None
    match question.rule:
        case "invented-attribute" | "invented-stub" | "vacuous-assertion":
            return _member(api, question) or _value(api, question)
        case "invented-setter" if isinstance(question.real, a.Instance):
            return _copy(api, question.real, question.name)
        case "bad-call" | "wrong-argument-type":
            return _argument(question)
        case "wrong-value-type":
            return _value(api, question)
        case "invented-exception":
            return _exception(question)
    return None


def _member(api: a.Api, question: a.RemedyQuestion) -> a.Remedy | None:
    owner = question.path.rpartition(".")[0]
    if name := _RENAMED.get(owner, {}).get(question.name):
        found = api.member(question.real, name)
        is_method = isinstance(found, a.Member) and found.kind is a.MemberKind.METHOD
        return a.Remedy(f"use {name}{'()' * is_method}", (name,)) if isinstance(found, a.Member) else None
    if owner == "stripe.Customer" and (listed := _STRIPE_LISTS.get(question.name)):
        return a.Remedy(f"use stripe.{listed}.list(customer=x.id)", double=f"patch stripe.{listed}.list")
    return _REWRITTEN.get(question.path)


def _copy(api: a.Api, record: a.Instance, name: str) -> a.Remedy | None:
    """An immutable record is changed by making another."""
    field = api.member(record, name)
    if not isinstance(field, a.Member) or field.kind is not a.MemberKind.ATTRIBUTE:
        return None
    views = a.ClassView.of(api, record.cls).lineage
    makers = (each.path.partition(".")[0] for view in views for each in view.decorators)
    way = next((_COPIES[maker].format(name) for maker in makers if maker in _COPIES), "")
    if a.is_of(record, "builtins.tuple"):
        way = f"x._replace({name}=...)"
    elif a.is_of(record, "pydantic.main.BaseModel"):
        way = f"x.model_copy(update={{{name!r}: ...}})"
    return (
        a.Remedy(f"make a changed copy, with {way}", double=f"use a real {record.cls.name} in the test")
        if way
        else None
    )


def _argument(question: a.RemedyQuestion) -> a.Remedy | None:
    package, (*_, function) = question.path.partition(".")[0], question.path.split(".")
    if keyword := _KEYWORDS.get((package, question.name)):
        return a.Remedy(f"use {keyword}=", (keyword,))
    match package, function, question.name:
        case "yaml", "load" | "load_all", "":
            return a.Remedy("also pass Loader=yaml.SafeLoader", ("Loader",))
        case "redis", "zadd", "mapping":
            return a.Remedy("pass the members and their scores as one dict: zadd(name, {member: score})", ("mapping",))
        case "sqlalchemy", "execute" | "scalar" | "scalars", "statement":
            return a.Remedy("wrap SQL text in sqlalchemy.text(...)")
    return None


def _value(api: a.Api, question: a.RemedyQuestion) -> a.Remedy | None:
    real = question.real
    if a.is_of(real, "sqlalchemy.engine.row.Row") and question.name not in ("", *dir(dict)):
        return a.Remedy(
            "call .scalars() on the result, if its rows each hold one object",
            ("scalars",),
            "have the double hand the objects out through scalars()",
        )
    if question.rule == "wrong-value-type" and question.path.startswith("redis.") and a.is_of(real, "builtins.bytes"):
        return a.Remedy(
            "make the client with decode_responses=True, or .decode() the value",
            ("decode_responses",),
            "if you decode it yourself, have the double give bytes",
        )
    return None


_LOOK_IT_UP = "we do not know which, and cannot check it: take it from the service's documentation"


def _exception(question: a.RemedyQuestion) -> a.Remedy | None:
    match question.path.split("."), question.name:
        case ["botocore", "client", *_, operation], _:
            # A reply to HEAD has no body, and so no name for its error.
            code = 'which is the HTTP status, such as "404"' if operation.startswith("head_") else _LOOK_IT_UP
            return a.Remedy(
                f"catch botocore.exceptions.ClientError, and test its error code ({code})", ("ClientError",)
            )
        case ["slack_sdk", *_], _:
            advice = f"catch slack_sdk.errors.SlackApiError, and test its response['error'] ({_LOOK_IT_UP})"
            return a.Remedy(advice, ("SlackApiError",))
        case ["subprocess", "run"], "CalledProcessError":
            return a.Remedy("pass check=True to the call that is guarded", ("check",), "the double can then stay")
        case ["redis", *_], "KeyError":
            return a.Remedy("test the reply for None, in place of the handler", double="have the double give None")
    return None
