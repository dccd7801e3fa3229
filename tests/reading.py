"""Read a small project's source in this process, as the analysis does in its own."""

from textwrap import dedent

from mockfidelity.adapters import loading
from mockfidelity.analysis.client import current_environment
from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Absent, Frame, Unknown, arms, doubts, solid
from mockfidelity.api.sources import Sources
from mockfidelity.binding.binder import Binder, Project
from mockfidelity.binding.learned import Learned
from mockfidelity.core.layout import Files, Layout
from mockfidelity.inference.engine import Library

LIBRARIES = "lib/site-packages"


def read(folder, app="", **modules):
    """Return a binder for a project. A module whose name starts with `lib` is installed, and `__` parts packages."""
    for name, text in {"app": app, **modules}.items():
        stem = name.replace("__", "/").replace("/init", "/__init__")
        file = f"{stem.removesuffix('_pyi')}.pyi" if stem.endswith("_pyi") else f"{stem}.py"
        path = folder / (LIBRARIES if name.startswith("lib") else "") / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
    environment = current_environment()
    path = (folder.as_posix(), (folder / LIBRARIES).as_posix(), *environment.path)
    sources = Sources(Files(Layout(folder.as_posix())), environment._replace(path=path))
    return Binder(Project(Library(sources, loading.load((), sources)), Learned((), sources)))


def scope_at(api, path):
    """Return the scope of a dotted name in a top-level module. Of several definitions, it takes the first."""
    module, *names = path.split(".")
    scope = api.sources.module(module).scope
    for name in names:
        scope = scope.child(next(node for node in scope.index.nested if node.name == name))
    return scope


def spelt(real):
    """Spell a real's known arms, with a question mark if anything casts doubt on them."""
    known = solid(real) or [arm for arm in arms(real) if not isinstance(arm, Unknown)]
    return " | ".join(sorted(set(map(describe, known)))) + "?" * bool(doubts(real) or not known)


def value(api, path):
    """Spell what a dotted name is."""
    return spelt(api.resolve(path))


def lookup(api, path, name):
    """Say in a word what an instance of a class, or a module, has by a name: its kind, "absent" or a reason code."""
    holder = api.module(path) if api.sources.exists(path) else api.instance(path, exact=True)
    found = api.member(holder, name)
    return "absent" if isinstance(found, Absent) else (found.code if isinstance(found, Unknown) else found.kind).value


def returned(api, path):
    """Spell each value that a function returns."""
    scope = scope_at(api, path)
    return [spelt(api.infer(node.value, Frame(scope))) for node in scope.index.returns]
