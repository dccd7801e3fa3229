"""Plain views of source, through which an adapter reads a class, a function or an expression."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    NO_LITERAL,
    ClassObject,
    Frame,
    Function,
    Instance,
    Lazy,
    Member,
    MemberKind,
    ModuleObject,
    Real,
    Routine,
    Special,
    solid,
)
from mockfidelity.api.scopes import Module, Scope, Source, all_arguments, last_name, visible
from mockfidelity.inference.engine import Api

_MAX_ALIASES = 8


def _path(real: Real) -> str:
    match real:
        case ClassObject(of=Instance(cls=cls)):
            return cls.path
        case Function() | Routine():
            return real.path
        case Special():
            return f"typing.{real.name}"
    return ""


@dataclass(frozen=True)
class Expression:
    """A piece of source, such as `field(default=3)`. An annotation may name what is defined further down."""

    api: Api = field(compare=False, repr=False)
    node: Any
    frame: Frame
    is_annotation: bool = False

    def at(self, node: ast.AST) -> Expression:
        """Return the view of another node of the same function, class or module."""
        return replace(self, node=node)

    def real(self) -> Real:
        is_named = self.is_annotation and isinstance(self.node, ast.Name | ast.Attribute)
        return self.api.named(self.node, self.frame) if is_named else self.api.infer(self.node, self.frame)

    def as_type(self) -> Real:
        """Return the real that this describes, when it is read as an annotation."""
        return self.api.annotation(self.node, self.frame)

    @property
    def is_call(self) -> bool:
        return isinstance(self.node, ast.Call)

    @property
    def is_name(self) -> bool:
        return isinstance(self.node, ast.Name)

    @property
    def is_keyword(self) -> bool:
        return isinstance(self.node, ast.keyword)

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, ast.Constant) and isinstance(self.node.value, str)

    @property
    def is_ellipsis(self) -> bool:
        return isinstance(self.node, ast.Constant) and self.node.value is ...

    @property
    def holder(self) -> Expression:
        """Return `x` for `x.name` and for `x.name(...)`, and else the head."""
        head = self.head
        return self.at(head.node.value) if isinstance(head.node, ast.Attribute) else head

    @property
    def head(self) -> Expression:
        """Return `f` for `f(x)` and for `f[x]`, and else the expression itself."""
        match self.node:
            case ast.Call(func=head) | ast.Subscript(value=head):
                return self.at(head)
        return self

    @property
    def name(self) -> str:
        """Return the last name in the head, as it is spelled here."""
        return last_name(self.head.node)

    @property
    def path(self) -> str:
        """Return where the class or function that the head names is defined, or nothing."""
        if not isinstance(self.head.node, ast.Name | ast.Attribute):
            return ""
        with self.api.aside():
            paths = {*map(_path, solid(self.head.real()))}
        return paths.pop() if len(paths) == 1 else ""

    @property
    def constant(self) -> Any:
        """Return the value, if it is a literal or a name for one constant, and else `...`."""
        try:
            return ast.literal_eval(self.followed.node)
        except (ValueError, TypeError):
            return NO_LITERAL

    @property
    def options(self) -> dict[str, Any]:
        """Return the `constant` of each of the `keywords`."""
        return {name: value.constant for name, value in self.keywords.items()}

    @property
    def items(self) -> list[Expression]:
        """Return a call's positional arguments, a display's elements, or what stands in a subscript."""
        match self.node:
            case (
                ast.Call(args=nodes)
                | ast.List(elts=nodes)
                | ast.Tuple(elts=nodes)
                | ast.Set(elts=nodes)
                | ast.Subscript(slice=ast.Tuple(elts=nodes))
            ):
                return [*map(self.at, nodes)]
            case ast.Subscript(slice=node):
                return [self.at(node)]
        return []

    @property
    def operands(self) -> list[Expression]:
        """Return the two sides of an operator such as `|`."""
        return [self.at(self.node.left), self.at(self.node.right)] if isinstance(self.node, ast.BinOp) else []

    @property
    def keywords(self) -> dict[str, Expression]:
        """Return a call's keywords or a dict's entries. One whose name the source does not show is under `**`."""
        if isinstance(self.node, ast.Dict):
            pairs = zip(self.node.keys, self.node.values, strict=True)
            return {str(getattr(key, "value", "**")): self.at(value) for key, value in pairs}
        return {each.arg or "**": self.at(each.value) for each in getattr(self.node, "keywords", ())}

    def argument(self, name: str, position: int | None = None) -> Expression | None:
        items = self.items
        return items[position] if position is not None and position < len(items) else self.keywords.get(name)

    @property
    def parent(self) -> Expression:
        return self.at(self.frame.scope.parents.get(self.node, self.node))

    @property
    def function(self) -> FunctionView | None:
        """Return the function in whose body this is."""
        return FunctionView(self.api, self.frame.scope) if self.frame.scope.is_function else None

    @property
    def module(self) -> str:
        return self.frame.scope.module.name

    @property
    def call(self) -> Expression | None:
        """Return the call of which this is the callee."""
        parent = self.parent
        return parent if parent.is_call and parent.head == self else None

    @property
    def enclosing(self) -> list[Expression]:
        """Return what this is a part of, from the inside out, up to its statement."""
        found = [self]
        while not isinstance(found[-1].node, ast.stmt) and found[-1].parent != found[-1]:
            found.append(found[-1].parent)
        return found[1:]

    @property
    def assigned(self) -> Expression | None:
        """Return what this keyword is given, or what is assigned to this target."""
        if isinstance(self.node, ast.keyword):
            return self.at(self.node.value)
        parent = self.parent.node
        is_target = isinstance(getattr(self.node, "ctx", None), ast.Store)
        is_whole = is_target and isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value
        return self.at(parent.value) if is_whole else None

    @property
    def followed(self) -> Expression:
        """Return what a global that is assigned just once stands for, and else the expression itself."""
        current = self
        for _ in range(_MAX_ALIASES):
            if (assigned := current._assigned()) is None:
                break
            current = assigned
        return current

    def _assigned(self) -> Expression | None:
        scope: Scope | None = self.frame.scope
        if isinstance(self.node, ast.Attribute):
            with self.api.aside():
                holder = self.at(self.node.value).real()
            return self._global(holder.name, self.node.attr) if isinstance(holder, ModuleObject) else None
        if not isinstance(self.node, ast.Name):
            return None
        while scope and scope.parent:
            if scope.index.definitions(self.node.id):
                return None
            scope = scope.parent
        return self._defined(self.frame.scope.module, self.node.id, _MAX_ALIASES)

    def _global(self, module_name: str, name: str, depth: int = _MAX_ALIASES) -> Expression | None:
        module = self.api.sources.module(module_name)
        return self._defined(module, name, depth) if isinstance(module, Module) and depth else None

    def _defined(self, module: Module, name: str, depth: int) -> Expression | None:
        match visible(module.scope.index.definitions(name)):
            case [only] if only.source in (Source.VALUE, Source.ALIAS) and not only.unpacked:
                return replace(self, node=only.node, frame=Frame(module.scope))
            case [only] if isinstance(only.node, ast.ImportFrom):
                return self._global(module.imported(only.node), only.target.name, depth - 1)
        return None

    @property
    def metadata(self) -> list[Expression]:
        """Return what `Annotated` adds to a type, also behind an alias."""
        written = self.followed
        if not isinstance(written.node, ast.Subscript) or written.path != "typing.Annotated":
            return []
        inner, *extras = written.items
        return [*inner.metadata, *(replace(extra, is_annotation=False).followed for extra in extras)]


@dataclass(frozen=True)
class Declaration:
    """A name in a class's body, or a parameter. `value` is what it is assigned, or its default."""

    name: str
    annotation: Expression | None
    value: Expression | None
    scope: Scope
    node: ast.AST

    @property
    def is_class_variable(self) -> bool:
        written = self.annotation
        return written is not None and (written.name == "ClassVar" or written.path == "typing.ClassVar")

    def member(self, holder: Real, value: Lazy, name: str = "", kind: MemberKind = MemberKind.ATTRIBUTE) -> Member:
        """Return a member that findings show as defined on this line."""
        return Member(holder, name or self.name, kind, value, self.scope, self.node)


def _annotation(api: Api, node: ast.expr | None, scope: Scope) -> Expression | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        try:
            node = ast.parse(f"({node.value})", mode="eval").body
        except (SyntaxError, ValueError):
            node = ast.Constant(...)
    return Expression(api, node, Frame(scope), is_annotation=True) if node else None


@dataclass(frozen=True)
class _Definition:
    api: Api = field(compare=False, repr=False)
    scope: Scope

    @property
    def name(self) -> str:
        return self.scope.name

    @property
    def path(self) -> str:
        return self.scope.path

    @property
    def is_project(self) -> bool:
        return self.scope.module.is_project

    @property
    def decorators(self) -> list[Expression]:
        return [*map(self._outside, self.scope.node.decorator_list)]

    def _outside(self, node: ast.AST) -> Expression:
        return Expression(self.api, node, Frame(self.scope.parent or self.scope))


class FunctionView(_Definition):
    """A `def`, as it is written."""

    @classmethod
    def of(cls, api: Api, function: Function) -> FunctionView:
        return cls(api, function.scope)

    @property
    def owner(self) -> ClassView | None:
        """Return the class of which this is a method."""
        parent = self.scope.parent
        return ClassView(self.api, parent) if parent and parent.is_class else None

    @property
    def parameters(self) -> dict[str, Declaration]:
        taken, home = self.scope.node.args, self.scope.parent or self.scope
        leading = [*taken.posonlyargs, *taken.args]
        defaults = dict(zip(reversed(leading), reversed(taken.defaults), strict=False))
        defaults |= zip(taken.kwonlyargs, taken.kw_defaults, strict=True)
        return {
            each.arg: Declaration(
                each.arg,
                _annotation(self.api, each.annotation, home),
                self._outside(defaults[each]) if defaults.get(each) else None,
                self.scope,
                each,
            )
            for each in all_arguments(taken)
        }

    @property
    def returns(self) -> Expression | None:
        """Return the annotation of the result."""
        return _annotation(self.api, self.scope.node.returns, self.scope.parent or self.scope)

    @property
    def is_generator(self) -> bool:
        return bool(self.scope.nodes((ast.Yield, ast.YieldFrom), "yield"))

    @property
    def returned(self) -> list[Expression]:
        return [Expression(self.api, node.value, Frame(self.scope)) for node in self.scope.index.returns if node.value]

    @property
    def texts(self) -> set[str]:
        """Return the strings that the body spells."""
        return {
            node.value
            for node in ast.walk(self.scope.node)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }

    def changes(self, parameter: str) -> bool:
        """Tell whether the body assigns to a parameter or to one of its items, or calls a method that may change it."""
        if len(self.scope.index.definitions(parameter)) > 1:
            return True
        for node in ast.walk(self.scope.node):
            match node:
                case (
                    ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                    | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "insert" | "add" | "update")
                ) if name == parameter:
                    return True
        return False

    def calls(self, name: str) -> list[Expression]:
        """Return the body's calls of anything by this name."""
        found = (node for node in self.scope.nodes(ast.Call, name) if last_name(node) == name)
        return [Expression(self.api, node, Frame(self.scope)) for node in found]

    def stored(self, attribute: str) -> list[Expression]:
        """Return what the body assigns to an attribute of this name, on any object."""
        stores = self.scope.index.stores.get(attribute, [])
        return [Expression(self.api, s.node, Frame(self.scope)) for s in stores if isinstance(s.node, ast.expr)]


class ClassView(_Definition):
    """A `class`, as it is written, without what it inherits."""

    @classmethod
    def of(cls, api: Api, real: Class) -> ClassView:
        return cls(api, real.scope)

    @property
    def instance(self) -> Instance:
        return Instance(self.api.class_at(self.scope))

    @property
    def lineage(self) -> list[ClassView]:
        """Return the class and its ancestors, in the order in which Python searches them."""
        return [ClassView.of(self.api, ancestor) for ancestor in self.instance.cls.mro]

    @property
    def bases(self) -> list[Expression]:
        return [*map(self._outside, self.scope.node.bases)]

    @property
    def keywords(self) -> dict[str, Expression]:
        return self._outside(self.scope.node).keywords

    def decorated_by(self, *prefixes: str) -> tuple[str, Expression] | None:
        """Return a decorator that is defined at a path which starts so, with that path."""
        found = self.instance.cls.decorations
        return next(((path, self._outside(node)) for path, node in found if path.startswith(prefixes)), None)

    def derives_from(self, *paths: str) -> bool:
        return self.instance.cls.derives_from(*paths)

    def reshaped(self, *understood: str) -> str:
        """Name a base, decorator or metaclass from outside these packages that may have changed the class."""
        return self.instance.cls.reshaped_by(understood)

    def defines(self, name: str) -> bool:
        return bool(visible(self.scope.index.definitions(name)))

    def attribute(self, name: str) -> Declaration | None:
        """Return a name that the body assigns or annotates."""
        found = visible(self.scope.index.definitions(name))
        found = [each for each in found if each.source in (Source.VALUE, Source.DECLARED)]
        if not found:
            return None
        annotation = next((each.annotation for each in reversed(found) if each.annotation), None)
        node = next((each.node for each in reversed(found) if each.node), None)
        value = node and Expression(self.api, node, Frame(self.scope))
        return Declaration(name, _annotation(self.api, annotation, self.scope), value, self.scope, found[-1].target)

    @property
    def attributes(self) -> list[Declaration]:
        return [*filter(None, map(self.attribute, self.scope.index.names))]

    @property
    def methods(self) -> list[FunctionView]:
        return [FunctionView(self.api, scope) for scope in self._nested() if scope.is_function]

    def inner(self, name: str) -> ClassView | None:
        """Return a class that is defined in this one, such as `Meta`."""
        return next((ClassView(self.api, s) for s in self._nested() if s.is_class and s.name == name), None)

    def _nested(self) -> Iterator[Scope]:
        return map(self.scope.child, self.scope.index.nested)
