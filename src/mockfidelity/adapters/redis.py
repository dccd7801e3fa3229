"""redis-py, whose sync, async and pipeline clients share one set of commands, and reply in bytes unless told."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.api.reals import (
    NO_LITERAL,
    Arguments,
    ClassObject,
    Function,
    Instance,
    Lookup,
    Real,
    Unknown,
    arms,
    each,
    is_of,
    union,
)
from mockfidelity.core.sightings import Op
from mockfidelity.inference import members, protocols
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import MemberQuestion, Question, ResultQuestion, hookimpl

_CLIENTS = ("redis.client.Redis", "redis.asyncio.client.Redis")
_PIPELINES = ("redis.client.Pipeline", "redis.asyncio.client.Pipeline")
_TEXT = ("builtins.str", "builtins.bytes")
# The replies that hold stored text, where the annotations do not show it: `$` is bytes, or str once decoded.
_REPLIES = {
    "$?": ("get", "getdel", "getset", "getex", "hget", "lindex", "rpoplpush", "randomkey"),
    "list": ("keys", "hkeys", "hvals", "lrange"),
    "set": ("smembers", "sinter", "sunion", "sdiff"),
    "dict": ("hgetall",),
    "iterator": ("scan_iter", "sscan_iter"),
}


@hookimpl
def mockfidelity_adapt(question: Question, api: Api) -> Real | Lookup | None:
    if isinstance(question, MemberQuestion) and is_of(question.holder, *_CLIENTS):
        # A client gains commands at run time only from this method.
        is_extended = api.is_mentioned("load_external_module")
        return None if is_extended else members.declared(api, question.holder, question.name, ("redis.",))
    if not isinstance(question, ResultQuestion) or not question.path.startswith("redis."):
        return None
    callee = question.callee
    if isinstance(callee, ClassObject) and is_of(callee.of, *_CLIENTS):
        return _configured(question.default(), question.arguments)
    if not isinstance(callee, Function):
        return None
    if callee.scope.name == "from_url":
        return _from_url(api, question, callee)
    client = callee.receiver
    if isinstance(client, Instance) and is_of(client, *_CLIENTS) and question.path.startswith("redis.commands.core."):
        return _reply(api, question, client, callee.scope.name)
    return None


def _configured(client: Real, arguments: Arguments) -> Real:
    decodes = arguments.literal("decode_responses")
    is_open = arguments.more_keywords or arguments.more_positional or arguments.find("connection_pool")
    if arguments.find("decode_responses") is None and not is_open and len(arguments.positional) <= 4:
        decodes = False
    if decodes is NO_LITERAL:
        return client
    return each(client, lambda arm: arm.with_settings(decodes=bool(decodes)) if isinstance(arm, Instance) else arm)


def _from_url(api: Api, question: ResultQuestion, callee: Function) -> Real | None:
    made = callee.receiver.of if isinstance(callee.receiver, ClassObject) else None
    made = made or api.instance(_CLIENTS["asyncio" in question.path], exact=True)
    if not is_of(made, *_CLIENTS):
        return None
    # The URL's query can turn decoding on, but hardly does so unless the project spells that out somewhere.
    url = question.arguments.literal("url", 0)
    is_plain = "decode_responses" not in url if isinstance(url, str) else not api.is_mentioned("decode_responses")
    return _configured(made, question.arguments) if is_plain or question.arguments.find("decode_responses") else made


def _reply(api: Api, question: ResultQuestion, client: Instance, command: str) -> Real | None:
    is_async = is_of(client, _CLIENTS[1])
    if is_of(client, *_PIPELINES):
        # A pipeline returns itself, but a reply while it is watching keys.
        return (
            union([client, Unknown("a pipeline that watches keys replies at once")])
            if api.is_mentioned("watch", "transaction(")
            else client
        )
    decodes = client.setting("decodes")
    text = union(api.instance(path, exact=True) for path in (_TEXT if decodes is None else [_TEXT[not decodes]]))
    form = next((form for form, commands in _REPLIES.items() if command in commands), None)
    if form == "iterator":
        return api.builtin("typing.AsyncGenerator" if is_async else "typing.Generator", text, exact=True)
    if command.endswith("_iter") or command in ("bitfield", "register_script", "pubsub", "pipeline"):
        return None
    if form:
        reply = (
            union([text, api.none]) if form == "$?" else api.builtin(form, *[text] * (1 + (form == "dict")), exact=True)
        )
    else:
        declared = arms(question.default())
        awaited = [protocols.outcome(api, arm, Op.AWAIT) if is_of(arm, "typing.Awaitable") else arm for arm in declared]
        reply = _decoded(union(awaited), text)
    return api.coroutine(reply) if is_async else reply


def _decoded(real: Real, text: Real) -> Real:
    """Replace each `bytes | str` with the one that this client gives."""
    found = list(arms(real))
    if all(any(is_of(arm, path) for arm in found) for path in _TEXT):
        found = [text, *(arm for arm in found if not is_of(arm, *_TEXT))]
    return union(
        replace(arm, args=tuple(_decoded(arg, text) for arg in arm.args), items=None)
        if isinstance(arm, Instance)
        else arm
        for arm in found
    )
