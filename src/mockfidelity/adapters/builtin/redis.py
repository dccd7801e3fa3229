"""redis-py, whose sync, async and pipeline clients share one set of commands, and reply in bytes unless told."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm

_CLIENTS = ("redis.client.Redis", "redis.asyncio.client.Redis")
_PIPELINES = ("redis.client.Pipeline", "redis.asyncio.client.Pipeline")
_REPLY_METHODS = ("execute_command", "_execute_command", "parse_response", "_send_command_parse_response")
# How the keywords start that say where and how to connect, or whether to decode.
_UNDERSTOOD = (
    *("host", "port", "db", "url", "user", "password", "credential", "socket_", "unix_socket", "ssl", "retry", "lib_"),
    *("health_check", "client_name", "max_connections", "connection_pool", "single_connection", "decode_", "encoding"),
)
_TEXT = ("builtins.str", "builtins.bytes")
# The replies that hold stored text, where the annotations do not show it: `$` is bytes, or str once decoded.
_REPLIES = {
    "$?": ("get", "getdel", "getset", "getex", "hget", "lindex", "rpoplpush", "randomkey"),
    "list": ("keys", "hkeys", "hvals", "lrange"),
    "set": ("smembers", "sinter", "sunion", "sdiff"),
    "dict": ("hgetall",),
    "iterator": ("scan_iter", "sscan_iter"),
}


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Lookup | a.Signature | str | None:
    if isinstance(question, a.RaisesQuestion) and question.path.startswith("redis.commands.core."):
        is_key_error = question.exception and question.exception.cls.path == "builtins.KeyError"
        is_command = not question.path.endswith("__")
        return "a missing key gives None or an empty reply" if is_key_error and is_command else None
    if isinstance(question, a.MemberQuestion) and a.is_of(question.holder, *_CLIENTS):
        # A client gains commands at run time only from this method.
        is_extended = a.mentions(api, "load_external_module")
        return None if is_extended else a.declared(api, question.holder, question.name, ("redis.",))
    if isinstance(question, a.CallQuestion) and question.path.startswith("redis.commands."):
        return _with_one_key(api, question.callee)
    if not isinstance(question, a.ResultQuestion) or not question.path.startswith("redis."):
        return None
    callee = question.callee
    if isinstance(callee, a.ClassObject) and a.is_of(callee.of, *_CLIENTS):
        return _configured(question.default(), question.arguments)
    if not isinstance(callee, a.Function):
        return None
    if callee.scope.name == "from_url":
        return _from_url(api, question, callee)
    client = callee.receiver
    if (
        isinstance(client, a.Instance)
        and a.is_of(client, *_CLIENTS)
        and question.path.startswith("redis.commands.core.")
    ):
        return _reply(api, question, client, callee.scope.name)
    return None


def _with_one_key(api: a.Api, command: a.Real) -> a.Signature | None:
    """Many commands are annotated to take a list of keys, and hand it to `list_or_args`, which also takes one key."""
    if not isinstance(command, a.Function):
        return None
    calls = a.FunctionView.of(api, command).calls("list_or_args")
    listed = {item.name for call in calls for item in call.items}
    if not listed:
        return None
    signature = a.signatures_of(api, replace(command, overloads=()))[0]
    taken = (a.Parameter(p.name, p.passing, p.required) if p.name in listed else p for p in signature.parameters)
    return replace(signature, parameters=tuple(taken))


def _watches_keys(api: a.Api) -> bool:
    """`pipeline(transaction=True)` watches nothing, unlike `client.transaction(function, *keys)`."""
    found = (mention for word in ("watch", "transaction") for mention in a.mentions(api, word))
    return any(mention.name for mention in found)


def _awaited(reply: a.Real) -> a.Real:
    if not isinstance(reply, a.Instance) or not a.is_of(reply, "typing.Awaitable"):
        return reply
    return reply.args[-1] if reply.args else a.ANY


def _configured(client: a.Real, arguments: a.Arguments) -> a.Real:
    if unknown := [each.name for each in arguments.given if each.name and not each.name.startswith(_UNDERSTOOD)]:
        return orm.configured(client, unknown_keyword=unknown[0])
    decodes = arguments.literal("decode_responses")
    is_open = arguments.more_keywords or arguments.more_positional or arguments.find("connection_pool")
    if arguments.find("decode_responses") is None and not is_open and len(arguments.positional) <= 4:
        decodes = False
    if decodes is ...:
        return client
    return orm.configured(client, decodes=bool(decodes))


def _from_url(api: a.Api, question: a.ResultQuestion, callee: a.Function) -> a.Real | None:
    made = callee.receiver.of if isinstance(callee.receiver, a.ClassObject) else None
    made = made or api.instance(_CLIENTS["asyncio" in question.path], exact=True)
    if not a.is_of(made, *_CLIENTS):
        return None
    # The URL's query can turn decoding on, but hardly does so unless the project spells that out somewhere.
    url = question.arguments.literal("url", 0)
    is_plain = "decode_responses" not in url if isinstance(url, str) else not a.mentions(api, "decode_responses")
    return _configured(made, question.arguments) if is_plain or question.arguments.find("decode_responses") else made


def _reply(api: a.Api, question: a.ResultQuestion, client: a.Instance, command: str) -> a.Real | None:
    is_async = a.is_of(client, _CLIENTS[1])
    if a.is_of(client, *_PIPELINES):
        # A pipeline returns itself, but a reply while it is watching keys.
        return (
            a.union([client, a.Unknown("a pipeline that watches keys replies at once", code=a.Reason.AMBIGUOUS)])
            if _watches_keys(api)
            else client
        )
    if reason := _reshaped_replies(api, client):
        reply: a.Real = a.Unknown(reason, code=a.Reason.DYNAMIC)
        return api.coroutine(reply) if is_async and not command.endswith("_iter") else reply
    decodes = None if a.mentions(api, "connection_kwargs") else client.setting("decodes")
    text = a.union(api.instance(path, exact=True) for path in (_TEXT if decodes is None else [_TEXT[not decodes]]))
    form = next((form for form, commands in _REPLIES.items() if command in commands), None)
    if form == "iterator":
        return api.builtin("typing.AsyncGenerator" if is_async else "typing.Generator", text, exact=True)
    if command.endswith("_iter") or command in ("bitfield", "register_script", "pubsub", "pipeline"):
        return None
    if form:
        reply = (
            a.union([text, api.none])
            if form == "$?"
            else api.builtin(form, *[text] * (1 + (form == "dict")), exact=True)
        )
    else:
        declared = a.arms(question.default())
        awaited = [_awaited(arm) for arm in declared]
        reply = _decoded(a.union(awaited), text)
    return api.coroutine(reply) if is_async else reply


def _reshaped_replies(api: a.Api, client: a.Instance) -> str:
    """Say why a client's commands may not give what redis-py's own parsers make of a reply."""
    for word in ("set_response_callback", "response_callbacks", "RESPONSE_CALLBACKS"):
        if a.mentions(api, word):
            return f"production changes how replies are read, through {word}"
    for view in a.ClassView.of(api, client.cls).lineage:
        if not view.path.startswith("redis.") and any(map(view.defines, _REPLY_METHODS)):
            return f"{view.name} has a say in every reply"
    keyword = client.setting("unknown_keyword")
    return f"what {keyword}= does to a client's replies is not known" if keyword else ""


def _decoded(real: a.Real, text: a.Real) -> a.Real:
    """Replace each `bytes | str` with the one that this client gives."""
    found = list(a.arms(real))
    if all(any(a.is_of(arm, path) for arm in found) for path in _TEXT):
        found = [text, *(arm for arm in found if not a.is_of(arm, *_TEXT))]
    return a.union(
        replace(arm, args=tuple(_decoded(arg, text) for arg in arm.args), items=None)
        if isinstance(arm, a.Instance)
        else arm
        for arm in found
    )
