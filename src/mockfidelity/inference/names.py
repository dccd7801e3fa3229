"""Resolve a name to the reals that its definitions give it."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api import exports
from mockfidelity.api.reals import (
    ANY,
    ANY_ARGUMENTS,
    CYCLE,
    ClassObject,
    Form,
    Frame,
    Function,
    Instance,
    Real,
    Routine,
    Special,
    Unknown,
    Variable,
    arms,
    each,
    is_none,
    is_settled,
    solid,
    substitute,
    union,
    widened,
)
from mockfidelity.api.scopes import (
    END,
    Definition,
    Module,
    Position,
    Reach,
    Scope,
    Source,
    reaching,
    visible,
)
from mockfidelity.api.sources import Missing
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import containers, decorators, protocols, signatures, symbols, typehints
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import ParameterQuestion

_TYPE_SOURCES = (Source.TYPE_PARAMETER, Source.CLASS, Source.ALIAS, Source.IMPORT)
_UNFOLLOWED = Unknown("it comes from an argument that is not followed", code=Reason.NOT_FOLLOWED)
_NOT_FOLLOWED = Unknown("it is bound in a way that is not followed", code=Reason.NOT_FOLLOWED)
_OPS = {
    Source.ITERATED: Op.ITERATE,
    Source.ASYNC_ITERATED: Op.ASYNC_ITERATE,
    Source.ENTERED: Op.ENTER,
    Source.ASYNC_ENTERED: Op.ASYNC_ENTER,
}


class Undefined(Unknown):
    """No statement defines the name."""


class Elsewhere(Unknown):
    """The name exists only on another platform or Python."""


def resolve(api: Api, name: str, at: Position, frame: Frame, as_type: bool = False) -> Real:
    current, module = frame, frame.scope.module
    while parent := current.scope.parent:
        scope = current.scope
        definitions = scope.index.definitions(name)
        if as_type:
            # A field or a parameter called `date` does not hide the type `date`.
            definitions = [d for d in definitions if d.source in _TYPE_SOURCES]
        elif scope.is_class and current is not frame:
            definitions = [d for d in definitions if d.source is Source.TYPE_PARAMETER]
        if definitions and name not in scope.index.outer_names:
            found = reaching(definitions, at) if current is frame else visible(definitions)
            if found:
                return variable(api, found + _rebindings(scope, name), definitions, current)
        current = current.outer or Frame(parent)
    if frame.scope is module.scope and not module.is_stub and at != END:
        definitions = module.scope.index.definitions(name)
        if found := reaching(definitions, at):
            return variable(api, found, definitions, frame)
    real = in_module(api, module, name)
    builtins = api.sources.module("builtins")
    if real is None and isinstance(builtins, Module):
        real = in_module(api, builtins, name)
    return real or Undefined(f"{module.name} does not define {name}", code=Reason.UNBOUND)


def in_module(api: Api, module: Module, name: str) -> Real | None:
    """Return what a module's global is once the module has run, or None if nothing defines it."""
    if name in typehints.SPECIAL and module.name in ("typing", "typing_extensions"):
        return Special(name)
    real: Real | None = api.remember((module, name), module, lambda: _global(api, module, name))
    return real


def _global(api: Api, module: Module, name: str) -> Real | None:
    definitions = module.scope.index.definitions(name)
    found = reaching(definitions, END) or visible(definitions)
    rebound = _rebindings(module.scope, name)
    if found or rebound:
        return variable(api, found + rebound, definitions, Frame(module.scope))
    for star in reversed(module.scope.index.stars):
        source = api.sources.module(module.imported(star))
        if not isinstance(source, Module) or exports.is_left_by_star(source, name):
            continue
        real = in_module(api, source, name)
        if real is not None and real != CYCLE:
            return real
    foreign = (api.sources.module(module.imported(star)) for star in module.scope.index.stars_elsewhere)
    if any(d.reach is Reach.ELSEWHERE for d in definitions) or any(
        isinstance(source, Module) and name in source.scope.index.names and not exports.is_left_by_star(source, name)
        for source in foreign
    ):
        return Elsewhere(
            f"{module.name}.{name} exists only on other platforms or Python versions", code=Reason.OTHER_PLATFORM
        )
    return None


def _rebindings(scope: Scope, name: str) -> list[Definition]:
    """Return what functions inside a scope assign to one of its names."""
    clue = "nonlocal " if scope.is_function else "global "
    if scope.module.is_stub or clue not in scope.text:
        return []
    rebinding = (inner for inner in scope.within(clue) if inner is not scope and name in inner.index.outer_names)
    return [definition for inner in rebinding for definition in inner.index.definitions(name)]


def variable(api: Api, found: list[Definition], every: list[Definition], frame: Frame) -> Real:
    """Return what a name can be, given the definitions that reach a use and `every` one in its scope."""
    declaration = next((d for d in visible(every) if d.annotation), None)
    written = declaration.annotation if declaration else None
    form = symbols.bare_form(api, written, frame)
    if declaration is None or written is None or form == "Final":
        return _flow(api, found, frame)
    if form == "TypeAlias":
        return Form(api.annotation(declaration.node, frame)) if declaration.node else ANY
    api.note(declaration.scope, declaration.target)
    return api.declared(api.annotation(written, frame), lambda: _flow(api, found, frame), declaration)


def _flow(api: Api, found: list[Definition], frame: Frame) -> Real:
    found = [d for d in found if not _is_unused_fallback(api, d, found)] if len(found) > 1 else found
    values = [value(api, d, frame if d.scope is frame.scope else Frame(d.scope)) for d in found]
    is_rebound = any(d.scope is not frame.scope for d in found)
    if is_rebound and any(d.source is Source.DEF for d in found):
        return Unknown("production rebinds that name", code=Reason.SET_ELSEWHERE)
    real = union(values)
    if not frame.scope.module.is_project and solid(real):
        # Of a library's optional imports, the installed ones are those that ran.
        real = union(arm for arm in arms(real) if not isinstance(arm, Missing))
    return without_cycles(real)


def _is_unused_fallback(api: Api, definition: Definition, found: list[Definition]) -> bool:
    """Tell whether a definition stands in, under `except`, for an import that succeeds here."""
    if isinstance(definition.node, ast.Constant) or not definition.block:
        return False
    handlers = [block.statement for block in definition.block.chain()]
    for other in found:
        attempt = other.block if other.source is Source.IMPORT else None
        if (
            attempt
            and isinstance(attempt.statement, ast.Try)
            and any(h in handlers for h in attempt.statement.handlers)
        ):
            imports = (d for each in other.scope.index.names.values() for d in each if d.source is Source.IMPORT)
            with api.aside():
                if all(_is_installed(api, d) for d in imports if d.block is attempt):
                    return True
    return False


def _is_installed(api: Api, definition: Definition) -> bool:
    if isinstance(definition.node, ast.Import):
        return api.sources.exists(definition.target.name)
    return is_settled(_imported(api, definition))


def without_cycles(real: Real) -> Real:
    """Drop the arms that only hand a value back to itself."""
    return union(kept) if (kept := [arm for arm in arms(real) if arm != CYCLE]) else real


def value(api: Api, definition: Definition, frame: Frame) -> Real:
    """Return the value that one definition gives."""
    node, scope = definition.node, definition.scope
    match definition.source:
        case Source.IMPORT:
            return _imported(api, definition)
        case Source.CLASS:
            return ClassObject(Instance(api.class_at(scope.child(node)), exact=True))
        case Source.DEF if scope.is_class and _is_property(api, definition):
            return Unknown("a property is read in its class's body", code=Reason.NOT_FOLLOWED)
        case Source.DEF:
            return decorators.function(api, definition, frame)
        case Source.PARAMETER:
            default = partial(_parameter, api, definition, frame)
            # Within a call that production itself makes, the arguments say what a parameter is.
            if not scope.module.is_project or signatures.given_for(frame, node.arg):
                return default()
            given: Real | None = api.ask(ParameterQuestion(Function(scope), node.arg, default))
            return union([given or default(), *api.passed_by_decorators(scope, node.arg)])
        case Source.ALIAS:
            return Form(api.annotation(node, frame))
        case Source.TYPE_PARAMETER:
            return Variable(f"{scope.path}.{node.name}")
        case Source.CAUGHT:
            caught = node.elts if isinstance(node, ast.Tuple) else [node]
            api.note(scope, node)
            return union(typehints.as_type(api, api.infer(kind, frame)) for kind in caught)
        case Source.OPAQUE if definition.block and isinstance(function := definition.block.statement, ast.Lambda):
            return _of_lambda(api, function, node, frame)
        case Source.OPAQUE if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            return containers.extended(api, node, frame) or _NOT_FOLLOWED
        case Source.OPAQUE | Source.DECLARED:
            return _NOT_FOLLOWED
    real = api.infer(node, frame)
    api.note(scope, node)
    if definition.source in _OPS:
        real = protocols.outcome(api, real, _OPS[definition.source])
    elif not definition.unpacked:
        real = containers.with_insertions(api, real, definition, frame)
    for index in definition.unpacked:
        real = protocols.item(api, real, index)
    return real


def _is_property(api: Api, definition: Definition) -> bool:
    method = definition.scope.child(definition.node)
    return bool(method.decorators & decorators.ACCESSORS) or decorators.is_property(api, method)


def _imported(api: Api, definition: Definition) -> Real:
    alias, module = definition.target, definition.scope.module
    if isinstance(definition.node, ast.Import):
        real = api.module(alias.name if alias.asname else alias.name.partition(".")[0])
    else:
        source = module.imported(definition.node)
        is_own_submodule = source == module.name and api.sources.exists(f"{source}.{alias.name}")
        real = (
            api.module(f"{source}.{alias.name}") if is_own_submodule else api.attribute(api.module(source), alias.name)
        )
    if not api.sources.is_project(getattr(definition.node, "module", None) or alias.name):
        api.note(definition.scope, alias)
    return real


def _parameter(api: Api, definition: Definition, frame: Frame) -> Real:
    scope, node = definition.scope, definition.node
    if node.arg == scope.receiver_name and scope.parent:
        own = Instance(api.class_at(scope.parent))
        receiver = frame.receiver or own
        if scope.takes_class and isinstance(receiver, Instance):
            return ClassObject(receiver)
        # `Float.convert(number)` may lend the method to an object of another class.
        may_be_lent = scope.module.is_project and f"{scope.qualname}(" in scope.module.text and not frame.receiver
        if may_be_lent and not scope.name.startswith("__"):
            return api.declared(receiver, partial(api.passed_by_callers, scope, node.arg), definition)
        return receiver
    if node is scope.node.args.vararg or node is scope.node.args.kwarg:
        element = (
            api.annotation(node.annotation, frame)
            if node.annotation
            else Unknown("a caller passes it", injected=True, code=Reason.UNBOUND)
        )
        if node is scope.node.args.vararg:
            return api.builtin("tuple", element, exact=True)
        return api.builtin("dict", api.builtin("str"), ANY, exact=True)

    if frame.arguments is ANY_ARGUMENTS:
        api.library.reads_arguments.add(frame)

    def passed() -> Real:
        default = signatures.default_of(scope, node)
        given = signatures.given_for(frame, node.arg)
        if given is not None:
            return given.real()
        fallback = [api.infer(default, Frame(scope.parent or scope))] if default else []
        if fallback and frame.arguments and not (frame.arguments.more_keywords or frame.arguments.more_positional):
            return fallback[0]
        if any(solid(real) for real in fallback):
            api.note(scope, default)
        # Within one call, what other callers pass is beside the point.
        by_callers = _UNFOLLOWED if frame.arguments else api.passed_by_callers(scope, node.arg, frame.receiver)
        if fallback and is_none(fallback[0]) and not scope.module.is_project:
            by_callers = Unknown(f"{scope.path} takes it from its caller", injected=True, code=Reason.UNBOUND)
        return union([*(each(real, widened) if solid(real) else real for real in fallback), by_callers])

    if node.annotation is None:
        return passed()
    declared = substitute(api.annotation(node.annotation, frame), lambda v: _upper_bound(v, frame))
    if frame.arguments and (given := signatures.given_for(frame, node.arg)):
        real = given.real()
        # The argument says more than the annotation: which constant, which function, which subclass.
        if is_settled(real) and not all(isinstance(arm, Routine) or is_none(arm) for arm in arms(real)):
            return real
    real = api.declared(declared, passed, definition)
    api.note(scope, node)
    return real


def _of_lambda(api: Api, function: ast.Lambda, parameter: ast.arg, frame: Frame) -> Real:
    """A default, as in `lambda link=link: ...`, is there to capture a variable."""
    taken = next(each for each in signatures.parameters_of(function.args) if each.name == parameter.arg)
    if taken.passing.is_variadic:
        return _UNFOLLOWED
    passed = api.passed_to_lambda(function, frame.scope, taken.name)
    return union([passed, api.infer(taken.default, frame)]) if taken.default else passed


def passed_by_keyword(api: Api, frame: Frame, name: str) -> Real:
    """Return what callers pass for a keyword that goes into a function's `**kwargs`."""
    if frame.arguments is ANY_ARGUMENTS:
        api.library.reads_arguments.add(frame)
    if frame.arguments is None:
        return api.passed_by_callers(frame.scope, name, frame.receiver)
    given = signatures.given_for(frame, name)
    return given.real() if given else _UNFOLLOWED


def _upper_bound(variable: Variable, frame: Frame) -> Real:
    if variable.name == "Self" and isinstance(frame.receiver, Instance):
        return replace(frame.receiver, exact=False)
    return Unknown(
        f"it is annotated with the type variable {variable.name.rpartition('.')[2]}", injected=True, code=Reason.UNTYPED
    )
