"""Generated programs do the same, step for step, whether or not they are rewritten."""

import gc
import random
import re
import sys
import traceback
import warnings
from importlib.machinery import SourceFileLoader
from textwrap import indent

import pytest

from mockfidelity.core.cache import Cache
from mockfidelity.core.layout import Files, Layout
from mockfidelity.observe.declared import declare
from mockfidelity.observe.importing import Importer
from mockfidelity.observe.recorder import Recorder

PROGRAMS = 200

# E is any expression, A an operand, N a name, T a target, B a block, and ¶ may break the line.
OPERANDS = [
    "N", "N", "new()", "A.x", "A.__p", "(A¶.m(¶))", "(A¶.m(E,¶E)¶.n(k=E))", "A(E, *A, k=E, **A)", "A.m(*A)", "A[¶E]",
    "A[E:E, ...]", "A[*A]", "A.get('key')", "(A +¶E)", "(1 - A)", "(-A)", "(A @ A)", "(A <¶E)", "(A == 'text')",
    "(A < A <= A)", "(A and¶A)", "(A or A or A)", "((A and A) or A)", "(A if E else¶A)", "(lambda p, q=E: A)(E)",
    "getattr(A, 'x', E)", "next(A, a)", "same(E, A)", "(os¶.fspath(A) and A)", "(w := A)", "(await A)", "(yield E)",
]  # fmt: skip
EXPRESSIONS = [
    "A", "A", "A", "A", "1", "'text'", "None", "(not¶E)", "(E in A)", "('key' not in A)", "(A is None)", "(E and E)",
    "(E or¶E)", "[E,¶*A]", "(E, E)", "{'k': E, **A}", "len(A)", "list(A)", "bool(A)", "hasattr(A, 'x')", "missing",
    "isinstance(A, int)", "[E for i in A¶if E]", "{1: E for i, j in A}", "{len(A) for i in A for j in i}",
    "list(E for i in A)", "any(E¶for i in A)", "(lambda: E)", "f'{a.x} {b.m()!r:>{len(c)}} {a.y=}'", "'%s' % (A,)",
    "[E async for i in A]", "sorted(locals())", "line(¶)", "(1 / 0)", "(n + 1)", "(items¶.append(E))", "items[0]",
]  # fmt: skip
TARGETS = ["N", "N", "A.x", "A[E]", "(N, A.y)", "[N, *rest]"]
SIMPLE = [
    "E", "T = E", "T = T = A", "N, N = A, A", "N += E", "A.x += E", "A[E] |= E", "A.x: E = E", "v: E", "del A.x, A[E]",
    "N = None", "assert E, E", "return E", "raise Failure(E) from None", "import os.path", "from os import (¶sep)",
    "n += 1", "n = A", "items = [E]", "yield from A", "break", "continue",
]  # fmt: skip
COMPOUND = [
    "if E:B", "if E:B\nelif E:B\nelse:B", "while A.x and more():B", "for T in A:B\nelse:B", "for i in [E, E]:B",
    "for n in range(2):B", "with A as T, A:B", "with (¶A,¶A as N):B", "async with A as T:B", "async for T in A:B",
    "try:B\nexcept (A and Failure) or Exception as error:B\nfinally:B", "try:B\nexcept* Exception:\n    E",
    "match E:\n    case [p, *_] if E:\n        E\n    case os.sep | {'k': 1}:\n        E\n    case p if E:\n        E",
    "@same\n@A.x\ndef f(p: E = E, *, q=E, r) -> E:B", "def f(p=E):\n    'Words.'\n    return E\nnote(f.__doc__, f())",
    "def g():\n    yield E\n    yield from A\nnote(list(g()))",
    "class C(same(E, Base)):\n    __x = E\n    def m(self):\n        self.z = E\n        return super().m(E)\n"
    "note(C().m(), sorted(vars(C)), getattr(C, '__static_attributes__', 0))",
]  # fmt: skip
if sys.version_info >= (3, 12):
    EXPRESSIONS += ["f'{E}{A:{len(A)}}'"]
    COMPOUND += ["type X[U: E] = E\nnote(X.__value__)", "def f[U: E, *V](p: U = E):\n    return E\nnote(f())"]
if sys.version_info >= (3, 13):
    COMPOUND += ["class D[U = E](same(E, Base)):\n    x = E\nnote(D.__type_params__[0].__default__)"]
if sys.version_info >= (3, 14):
    EXPRESSIONS += ["[(i.expression, i.value) for i in t'{A.x} {E!r:{len(A)}}'.interpolations]"]
    COMPOUND += ["try:B\nexcept Failure, TypeError:B", "def f(p: A.x): pass\nnote(f.__annotations__)"]
if sys.version_info >= (3, 15):
    EXPRESSIONS += ["[*A for i in A]", "{**A for i in A}", "list(*A for i in A)"]
HEADER = "'Words.'\nimport os\n" + "lazy from os import sep\n" * (sys.version_info >= (3, 15))


def expand(form, rng, depth):
    def part(letter):
        if letter == "B":
            forms = rng.choices(SIMPLE + COMPOUND * (depth > 1), k=rng.randint(1, 2))
            return "\n" + indent("\n".join(expand(each, rng, depth - 1) for each in forms), "    ")
        if letter == "N" or depth <= 0:
            return rng.choice("abc")
        return expand(rng.choice({"A": OPERANDS, "E": EXPRESSIONS, "T": TARGETS}[letter]), rng, depth - 1)

    text = ""
    for before, letter, after in zip(f" {form}", form, f"{form[1:]} ", strict=False):
        is_slot = letter in "AENTB" and not before.isalnum() and not after.isalnum()
        text += part(letter) if is_slot else rng.choice(["", "\n        "]) if letter == "¶" else letter
    return text


def program(seed):
    """Return a program that compiles, of statements that each run whatever became of the one before."""
    rng = random.Random(seed)
    head = f"{HEADER}{rng.choice(['def', 'async def'])} main(a, b, c):\n    n = 0\n    items = []\n"
    statements = []
    while len(statements) < 4:
        statement = indent(expand(rng.choice(SIMPLE + COMPOUND * 2), rng, rng.randint(2, 3)), " " * 8)
        statement = f"    try:\n{statement}\n    except Exception as error:\n        failed(error)\n"
        try:
            compile(head + "".join(statements) + statement, "", "exec")
        except (SyntaxError, SystemError):
            continue
        statements.append(statement)
    return head + "".join(statements)


class Failure(Exception):
    pass


class Base:
    def m(self, value):
        return value


def world(seed, log):
    """Return the names that a program uses. Its objects log all that is done to them, and sometimes refuse."""
    rng, numbers, turns = random.Random(seed), iter(range(10**9)), iter(range(5))

    def describe(value):
        if type(value) in (list, tuple):
            return [describe(item) for item in value]
        if type(value) is Spy:
            return f"spy {object.__getattribute__(value, 'number')}"
        return re.sub("0x[0-9a-fA-F]+", "", repr(value)) if type(value) in (str, int, bool) else type(value).__name__

    def step(name, result):
        def method(*args, **kwargs):
            if name == "__getattribute__" and args[1] == "keys":
                return lambda: ["z"]
            log.append((name, describe(args), describe(list(kwargs.items()))))
            if rng.random() < 0.03:
                raise Failure
            return result()

        return method

    class Spy:
        def __init__(self):
            object.__setattr__(self, "number", next(numbers))

        def __del__(self):
            log.append(("died", describe(self)))

    def pause():
        yield
        return Spy()

    def coin():
        return rng.random() < 0.6

    async def stream():
        yield Spy()

    spies = "getattribute call getitem add sub rsub neg matmul lt le eq ior iadd enter next aenter aexit"
    results = dict.fromkeys(spies.split(), Spy) | dict.fromkeys(["bool", "contains", "exit"], coin)
    results |= dict.fromkeys(["setattr", "setitem", "delattr", "delitem"], lambda: None)
    results |= dict.fromkeys(["repr", "format", "fspath"], lambda: "spy") | dict.fromkeys(["len", "hash"], lambda: 2)
    results |= {"iter": lambda: iter([Spy(), Spy()]), "await": pause, "aiter": stream}
    for name, result in results.items():
        setattr(Spy, f"__{name}__", step(f"__{name}__", result))
    if seed % 3:
        declare(Spy, "smtplib.SMTP")

    def failed(error):
        frames = traceback.extract_tb(error.__traceback__)
        places = [(f.filename, f.name, f.lineno, f.end_lineno, f.colno, f.end_colno) for f in frames]
        log.append((type(error).__name__, str(error) if isinstance(error, NameError | TypeError) else "", places))

    return {
        "new": Spy,
        "Base": Base,
        "Failure": Failure,
        "failed": failed,
        "same": lambda *values: values[-1],
        "note": lambda *values: log.append(describe(values)),
        "more": lambda: next(turns, None) is not None,
        "line": lambda: log.append(sys._getframe(1).f_lineno),
    }


def history(code, seed):
    log = []
    names = world(seed, log)
    exec(code, names)
    new, note = names["new"], names["note"]
    try:
        result = names["main"](new(), new(), new())
        kind = type(result).__name__
        note(result, names["__doc__"])
        if kind in ("generator", "coroutine"):
            note(result.send(None))
            while True:
                note(result.send(new()))
        while kind == "async_generator":
            note(list(result.asend(None)))
    except (StopIteration, StopAsyncIteration) as stop:
        note(stop.args)
    except Failure as error:
        names["failed"](error)
    return log[:]


@pytest.fixture
def watching(tmp_path):
    files = Files(Layout(tmp_path.as_posix()))
    recorder = Recorder(files, (), Cache(None))
    importer = Importer(files, recorder, Cache(None))
    importer.install()
    # The moment at which a cycle is collected depends on every allocation, ours too.
    gc.disable()
    with warnings.catch_warnings(action="ignore"):
        yield recorder
        gc.enable()
        gc.collect()
    importer.uninstall()
    recorder.patches.unhook()


@pytest.mark.parametrize("may_branch", [True, False])
def test_rewriting_preserves_meaning(tmp_path, watching, monkeypatch, may_branch):
    monkeypatch.setattr("mockfidelity.observe.importing._may_branch", lambda: may_branch)
    steps = 0
    for seed in range(PROGRAMS):
        source, path = program(seed), tmp_path / f"program_{seed}.py"
        path.write_text(source)
        plain = compile(source, str(path), "exec")
        watched = SourceFileLoader("program", str(path)).get_code("program")
        # With no test running, each watchpoint shuts at its first use, so the last run takes the other branch.
        for turn, test in enumerate(["first", "second", None, None]):
            watching.start(test)
            expected = history(plain, seed + turn // 3)
            assert history(watched, seed + turn // 3) == expected, f"seed {seed}, turn {turn}\n{source}"
            steps += len(expected)
        assert not watching.gaps, source
    assert steps > 50 * PROGRAMS
    assert len(watching.observations()) > 5 * PROGRAMS
