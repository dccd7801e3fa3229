"""What one AWS service's operations take and give, as the installed botocore describes them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mockfidelity import adapters as a

_SURVEY = str(Path(__file__).with_name("survey.py"))
_OUTPUTS = {"string": "str", "boolean": "bool", "integer": "int", "long": "int", "float": "float", "double": "float"}
_OUTPUTS |= {"blob": "bytes", "timestamp": "datetime.datetime"}
_INPUTS: dict[str, tuple[str, ...]] = {"string": ("str",), "boolean": ("bool",), "integer": ("int",), "long": ("int",)}
_INPUTS |= {"blob": ("str", "bytes", "bytearray")}
# DynamoDB's resources take and give Python's own values and condition objects for these.
_TRANSLATED = ("AttributeValue", "ConditionExpression", "KeyExpression")
# With these, production has its own say in what an operation takes, or in what it gives.
_CHANGING_CALLS = ("provide-client-params", "before-parameter-build", "parameter_validation")
_CHANGING_REPLIES = ("after-call", "before-parse")
_CONVERTED = a.Unknown("botocore converts that value", code=a.Reason.DYNAMIC)


def survey(api: a.Api, *question: str) -> Any:
    return a.ask_library(api, "botocore", _SURVEY, *question)


@dataclass(frozen=True)
class AwsService:
    """`facts` are the survey's. `of_resource` says that a boto3 resource makes the calls."""

    name: str
    facts: dict[str, Any] = field(compare=False, repr=False)
    is_async: bool = False
    of_resource: bool = False

    def _shape(self, name: str | None) -> dict[str, Any]:
        return dict(self.facts["shapes"][name]) if name else {"members": {}}

    def _is_translated(self, shape: str) -> bool:
        return self.of_resource and self.name == "dynamodb" and shape in _TRANSLATED

    def parameters(self, api: a.Api, operation: str, filled: Collection[str] = ()) -> tuple[a.Parameter, ...]:
        """`filled` are those that the caller, such as a resource, supplies in whole or in part."""
        facts = self.facts["operations"][operation]
        shape = self._shape(facts["input"])
        if any(a.mentions(api, word) for word in _CHANGING_CALLS):
            return (a.Parameter("parameters", a.Passing.KEYWORDS),)
        optional = {*filled, *facts["filled"], *(name for names in facts["aliases"].values() for name in names)}

        def accepts(name: str) -> a.Real:
            taken = a.ANY if name in filled else self._member(api, shape["members"][name])
            # Handlers make text of other things, as of a dict for `CopySource` and of bytes for `UserData`.
            return a.union([taken, *(api.builtin(kind) for kind in ("dict", "bytes") if name in facts["converted"])])

        required = {*shape.get("required", ())} - optional
        own = (
            a.Parameter(name, a.Passing.KEYWORD, name in required, partial(accepts, name)) for name in shape["members"]
        )
        return (*own, *(a.Parameter(alias, a.Passing.KEYWORD) for alias in facts["aliases"]))

    def _input(self, api: a.Api, name: str) -> a.Real:
        shape = self._shape(name)
        if self._is_translated(name) or shape.get("document") or shape.get("jsonvalue"):
            return a.ANY
        match shape["type"]:
            case "structure":
                required = shape.get("required", ())
                fields = {
                    key: a.Field(
                        partial(self._member, api, member), key in required and not member.get("idempotencyToken")
                    )
                    for key, member in shape["members"].items()
                }
                return a.Record(f"botocore.{self.name}.{name}Input", a.Proof.MODEL, lambda: fields)
            case "list":
                element = self._member(api, shape["member"])
                return a.union([api.builtin("list", element), api.builtin("tuple", element)])
            case "map":
                return api.builtin("dict")
            case kind if kind in _INPUTS:
                readable = [api.instance("_typeshed.SupportsRead")] * (kind == "blob")
                return a.union([*map(api.builtin, _INPUTS[kind]), *readable])
        return a.ANY

    def _member(self, api: a.Api, member: dict[str, Any]) -> a.Real:
        return a.ANY if member.get("jsonvalue") else self._input(api, member["shape"])

    def reply(self, api: a.Api, operation: str) -> a.Real:
        if any(a.mentions(api, event) for event in _CHANGING_REPLIES):
            return a.Unknown("production's own handler may change botocore's replies", code=a.Reason.DYNAMIC)
        facts = self.facts["operations"][operation]
        fields = self.fields(api, facts["output"], facts["decoded"])
        fields |= {key: a.Field(a.known(_CONVERTED)) for key in facts["extra_keys"]}
        fields["ResponseMetadata"] = a.Field(partial(api.builtin, "dict", exact=True), required=True)
        return a.Record(f"botocore.{self.name}.{operation}Response", a.Proof.MODEL, lambda: fields)

    def fields(self, api: a.Api, name: str | None, decoded: list[list[str]]) -> dict[str, a.Field]:
        """`decoded` lists the shape and key of each value that a handler replaces."""
        shape = self._shape(name)
        return {
            key: a.Field(
                a.known(_CONVERTED)
                if [name, key] in decoded
                else partial(self._output, api, member, decoded, key == shape.get("payload"))
            )
            for key, member in shape["members"].items()
        }

    def _output(self, api: a.Api, member: dict[str, Any], decoded: list[list[str]], is_payload: bool = False) -> a.Real:
        name = member["shape"]
        shape = self._shape(name)
        if member.get("jsonvalue") or shape.get("document") or shape.get("eventstream") or self._is_translated(name):
            return _CONVERTED
        match shape["type"]:
            case "structure":
                fields = self.fields(api, name, decoded)
                if shape.get("union"):
                    fields["SDK_UNKNOWN_MEMBER"] = a.Field(partial(api.builtin, "dict", exact=True))
                return a.Record(f"botocore.{self.name}.{name}", a.Proof.MODEL, lambda: fields)
            case "list":
                return api.builtin("list", self._output(api, shape["member"], decoded), exact=True)
            case "map":
                return api.builtin("dict", api.builtin("str"), self._output(api, shape["value"], decoded), exact=True)
            case "blob" if is_payload:
                return api.instance(f"{'aio' * self.is_async}botocore.response.StreamingBody", exact=True)
        kind = _OUTPUTS.get(shape["type"])
        return api.instance(kind if "." in kind else f"builtins.{kind}", exact=True) if kind else a.ANY


@dataclass(frozen=True)
class AwsOperation(a.Routine):
    """A method that makes one request."""

    service: AwsService
    name: str

    def never_raises(self, exception: a.Instance | None, name: str) -> str | None:
        """A model's list of an operation's errors is not complete, so an error's absence from it proves nothing."""
        facts = self.service.facts
        if exception and exception.cls.path in ("builtins.KeyError", "builtins.FileNotFoundError"):
            return "it reports what is missing with a ClientError"
        is_modelled = name in facts["exceptions"] and a.is_of(exception or a.ANY, "botocore.exceptions.ClientError")
        if is_modelled and facts["protocol"] == "rest-xml" and facts["operations"][self.name]["verb"] == "HEAD":
            return "the reply to a HEAD request has no body to name an error, so it raises a plain ClientError"
        return None


def service_named(
    api: a.Api, name: a.Real, is_async: bool = False, of_resource: bool = False
) -> AwsService | a.Unknown:
    literal = name.literal if isinstance(name, a.Instance) else None
    facts = survey(api, "client", literal) if isinstance(literal, str) else None
    if isinstance(facts, a.Unknown):
        return facts
    if not facts:
        return a.Unknown("the name of its AWS service is not known", code=a.Reason.NOT_FOLLOWED)
    return AwsService(str(literal), facts, is_async, of_resource)


def added_method(api: a.Api, holder: a.Instance, name: str, origin: list[str]) -> a.Lookup:
    """Return a function that boto3 or botocore puts on a generated class."""
    function = api.resolve(".".join(origin)) if all(origin) else None
    if not isinstance(function, a.Function) or holder.setting("service").is_async:
        unknown = a.Unknown(f"{name} is added at run time", code=a.Reason.DYNAMIC)
        return a.Member(holder, name, a.MemberKind.METHOD, a.known(unknown), holder.cls.scope)
    bound, scope = replace(function, receiver=holder), function.scope
    return a.Member(holder, name, a.MemberKind.METHOD, a.known(bound), scope.parent, scope.node)
