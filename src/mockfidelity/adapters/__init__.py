"""Adapters describe APIs that source cannot show. This is also what an adapter of your own imports."""

from __future__ import annotations

from mockfidelity.api.reals import (
    Absent,
    Field,
    Instance,
    Member,
    MemberKind,
    Parameter,
    Passing,
    Proof,
    Real,
    Record,
    Routine,
    Signature,
    Unknown,
    union,
)
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import (
    ConstructorQuestion,
    MemberQuestion,
    NamesQuestion,
    Question,
    ResultQuestion,
    hookimpl,
)

__all__ = [
    "Absent",
    "Api",
    "ConstructorQuestion",
    "Field",
    "Instance",
    "Member",
    "MemberKind",
    "MemberQuestion",
    "NamesQuestion",
    "Parameter",
    "Passing",
    "Proof",
    "Question",
    "Real",
    "Record",
    "ResultQuestion",
    "Routine",
    "Signature",
    "Unknown",
    "hookimpl",
    "union",
]
