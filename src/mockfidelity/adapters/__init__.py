"""Adapters describe APIs that source cannot show. This is all that one imports, be it built in or your own.

Your adapters are asked before the built-in ones. One may be run several times, and its answers are reused, so they must
depend only on the question and on what `api` says. One that fails is a gap.

Each `...Question` class says what it asks, and what to answer. `default()` gives what the source says. `path` is where
a thing is defined, which may not be where users import it. `arguments.literal("name", position)` gives an argument's
value if it is a constant, and else `...`.

To make an answer:

    api.instance("pkg.Class", *type_arguments)    an instance
    api.resolve("pkg.thing")                      whatever a dotted name is
    api.coroutine(result), union([...])           a coroutine, or one of several
    api.attribute(real, "name")                   what a member gives
    api.result(callee, Arguments.of(...))         what a call gives
    instance.with_settings(name=value)            an instance that remembers `instance.setting("name")`
    Unknown("why", code=Reason.DYNAMIC)           "cannot tell"
    Absent(holder, name, doubt="why")             "probably not there", which gives a warning
    Record(name, Proof.MODEL, lambda: {"key": Field(lambda: real)})    a dict with known keys

`Absent(certain=True)` and `Signature(enforced=True)` are your proof: they skip the look at the imported library.
`arms(real)` lists a union's members, `solid(real)` those that are known, and `each(real, step)` takes a step from each.
`is_of(real, "pkg.Class")` tests for a class or its subclasses.

To read source, use `ClassView.of(api, cls)` and `FunctionView.of(api, function)`, which give `Declaration`s and
`Expression`s, and `signatures_of`, `mentions`, `assignments` and `classes_near`. This says that each `Column()` in the
body of a `store.Table` gives its instances a string:

    # store_adapter.py
    from mockfidelity import adapters as a


    @a.hookimpl
    def mockfidelity_adapt(question, api):
        match question:
            case a.MemberQuestion(holder=row, name=name) if a.is_of(row, "store.Table"):
                for view in a.ClassView.of(api, row.cls).lineage:
                    written = view.attribute(name)
                    if written and written.value and written.value.path == "store.Column":
                        return written.member(row, lambda: api.instance("builtins.str"))
                return a.declared(api, row, name, ("store.",))
        return None

`declared` gives what the source says of a member, once you vouch for the metaclasses, decorators and `__getattr__` of
the packages that you name.

Where a library can say what it offers, ask it. An adapter cannot simply import it, since `mockfidelity check` analyses
another environment. `ask_library(api, "package", "/absolute/survey.py", *arguments)` runs that file's
`answer(*arguments)` under the Python that has the package, with no network and an empty home folder, and returns the
result as JSON, or an `Unknown`.
"""

from __future__ import annotations

from mockfidelity.adapters.asking import ask_library
from mockfidelity.adapters.production import assignments, classes_near, mentions
from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    ANY,
    Absent,
    Arguments,
    ClassObject,
    Data,
    Field,
    Function,
    Instance,
    Lookup,
    Member,
    MemberKind,
    ModuleObject,
    Parameter,
    Partial,
    Passing,
    Proof,
    Real,
    Record,
    Routine,
    Signature,
    Super,
    Unknown,
    arms,
    each,
    is_of,
    known,
    solid,
    union,
)
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api
from mockfidelity.inference.members import declared
from mockfidelity.inference.questions import (
    CallQuestion,
    CommandLineQuestion,
    ConstructorQuestion,
    ConversionQuestion,
    DecoratorQuestion,
    GeneratedClass,
    MemberQuestion,
    NamesQuestion,
    ParameterQuestion,
    ParsingQuestion,
    Question,
    RaisesQuestion,
    Remedy,
    RemedyQuestion,
    ResultQuestion,
    UsageQuestion,
    hookimpl,
)
from mockfidelity.inference.signatures import signatures_of
from mockfidelity.inference.views import ClassView, Declaration, Expression, FunctionView

__all__ = [
    "ANY",
    "Absent",
    "Api",
    "Arguments",
    "CallQuestion",
    "Class",
    "ClassObject",
    "ClassView",
    "CommandLineQuestion",
    "ConstructorQuestion",
    "ConversionQuestion",
    "Data",
    "Declaration",
    "DecoratorQuestion",
    "Expression",
    "Field",
    "Function",
    "FunctionView",
    "GeneratedClass",
    "Instance",
    "Lookup",
    "Member",
    "MemberKind",
    "MemberQuestion",
    "ModuleObject",
    "NamesQuestion",
    "Parameter",
    "ParameterQuestion",
    "ParsingQuestion",
    "Partial",
    "Passing",
    "Proof",
    "Question",
    "RaisesQuestion",
    "Real",
    "Reason",
    "Record",
    "Remedy",
    "RemedyQuestion",
    "ResultQuestion",
    "Routine",
    "Signature",
    "Super",
    "Unknown",
    "UsageQuestion",
    "arms",
    "ask_library",
    "assignments",
    "classes_near",
    "declared",
    "each",
    "hookimpl",
    "is_of",
    "known",
    "mentions",
    "signatures_of",
    "solid",
    "union",
]
