"""On generated class hierarchies, member lookup must agree with Python's own."""

import random

from reading import read

from mockfidelity.api.reals import Absent, Arguments, MemberKind

NAMES = ("a", "b", "c", "d")
MEMBERS = (
    "def {name}(self): return {value}",
    "@staticmethod\n    def {name}(): return {value}",
    "@classmethod\n    def {name}(cls): return {value}",
    "@property\n    def {name}(self): return {value}",
    "@property\n    def {name}(self): return {value}\n    @{name}.setter\n    def {name}(self, new): pass",
    "@cached_property\n    def {name}(self): return {value}",
    "{name} = {value}",
)


def generated(seed):
    """Return a module's source, and the classes that Python makes of it."""
    chance, source, made = random.Random(seed), "from functools import cached_property\n", {}
    exec(source, made)
    classes = []
    for name in (f"C{number}" for number in range(12)):
        bases = chance.sample(classes, chance.randint(0, min(3, len(classes))))
        own = chance.sample(NAMES, chance.randint(0, 2))
        body = [chance.choice(MEMBERS).format(name=each, value=repr(f"{name}.{each}")) for each in own]
        statement = f"class {name}({', '.join(bases)}):\n    " + "\n    ".join(body or ["pass"]) + "\n"
        try:
            exec(statement, made)
        except TypeError:  # These bases have no consistent order.
            continue
        source += statement
        classes.append(name)
    return source, [made[name] for name in classes]


def by_python(cls, name):
    instance = cls()
    if not hasattr(instance, name):
        return None
    got = getattr(instance, name)
    try:
        setattr(instance, name, 0)
    except AttributeError:
        return False, got, True
    return callable(got), got() if callable(got) else got, False


def by_us(api, instance, name):
    found = api.member(instance, name)
    if isinstance(found, Absent):
        return None
    is_method = found.kind is MemberKind.METHOD
    got = api.result(found.value(), Arguments()) if is_method else found.value()
    return is_method, got.literal, bool(found.refuses_writes)


def test_order_kind_value_and_writability(tmp_path):
    modules = {f"lib{seed}": generated(seed) for seed in range(60)}
    api = read(tmp_path, **{name: source for name, (source, _) in modules.items()})
    for module, (source, classes) in modules.items():
        for cls in classes:
            instance = api.instance(f"{module}.{cls.__name__}", exact=True)
            assert [each.name for each in instance.cls.mro] == [each.__name__ for each in cls.__mro__], source
            for name in NAMES:
                assert by_us(api, instance, name) == by_python(cls, name), (cls.__name__, name, source)
