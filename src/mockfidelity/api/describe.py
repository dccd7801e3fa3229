"""Spell types and signatures briefly, for messages."""

from __future__ import annotations

from mockfidelity.api.reals import (
    NO_LITERAL,
    ClassObject,
    Data,
    Function,
    Instance,
    ModuleObject,
    Partial,
    Passing,
    Real,
    Record,
    Routine,
    Signature,
    Union,
    is_none,
    widened,
)


def describe(real: Real) -> str:
    """Spell a type briefly."""
    match real:
        case Union():
            return " | ".join(dict.fromkeys(describe(widened(arm)) for arm in real.arms)) or "Never"
        case Instance() if is_none(real):
            return "None"
        case Instance():
            given = [describe(arg) for arg in real.args]
            is_telling = any(text != "Any" for text in given) and real.literal is NO_LITERAL
            return f"{real.cls.name}[{', '.join(given)}]" if is_telling else real.cls.name
        case ClassObject():
            return f"type[{describe(real.of)}]"
        case Record():
            return "dict"
        case Function() | Routine() | Partial():
            return "Callable"
        case ModuleObject():
            return f"module {real.name}"
        case Data():
            return "JSON"
    return "Any"


def spell(name: str, signature: Signature) -> str:
    """Spell a signature without its types."""
    words: list[str] = []
    for parameter in signature.parameters:
        if parameter.passing is Passing.KEYWORD and not any(word.startswith("*") for word in words):
            words.append("*")
        prefix = parameter.passing.value if parameter.passing.is_variadic else ""
        words.append(prefix + parameter.name + ("" if parameter.required or prefix else "=..."))
    return f"{name}({', '.join(words)})"
