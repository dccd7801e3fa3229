"""The way by which `features.generate` reaches a client, in place of `CommandLineQuestion`."""

from __future__ import annotations

from mockfidelity import adapters as a


def client_for(api: a.Api, name: a.Instance, is_async: bool = False) -> a.Real:
    made: a.GeneratedClass | a.Unknown = api.ask(a.CommandLineQuestion(f"{'aio' * is_async}boto3:{name.literal}"))
    return made if isinstance(made, a.Unknown) else made.instance
