"""LiteLLM's entry points, whose decorator hides that they give a reply, or a stream where one is asked for."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a

# Releases differ in which of these defines them.
_HOMES = ("litellm.main", "litellm.chat_completions.dispatch")
_COMPLETIONS = tuple(f"{home}.{name}" for home in _HOMES for name in ("completion", "acompletion"))


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | None:
    match question:
        case a.DecoratorQuestion(function=function) if function.path in _COMPLETIONS:
            # Its decorators log, cache and retry.
            return replace(function, decorated=True)
        case a.ResultQuestion(path=path, arguments=arguments) if path in _COMPLETIONS:
            streams = arguments.literal("stream") if arguments.find("stream") or arguments.more_keywords else False
            kinds = {False: "litellm.types.utils.ModelResponse", True: "litellm.utils.CustomStreamWrapper"}
            reply = a.union(
                api.instance(kind) for mode, kind in kinds.items() if streams is ... or bool(streams) is mode
            )
            return api.coroutine(reply) if path.endswith(".acompletion") else reply
    return None
