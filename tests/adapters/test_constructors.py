"""A generated constructor, as we read it from source, held against the class that the library really makes."""

import random
import runpy
from itertools import combinations

import pytest
from reading import read

from mockfidelity.api.reals import ANY, Argument, Arguments, known
from mockfidelity.inference.acceptance import accepts

NAMES = ("a", "b", "c")
SHARED = ["{}: int", "{}: int = 1", "{}: Optional[int]", "{}: ClassVar[int] = 1", "{}: int  # ClassVar, alias"]
PYDANTIC = [*SHARED, "{}: int = Field(1)", "{}: int = Field(...)", "{}: int = Field(alias='z')", "{}: int = ..."]
PYDANTIC += ["{}: Optional[int] = Field(gt=0)", "{}: Annotated[int, Field(gt=0)]", "{}: Any"]
PYDANTIC += ["{}: int = Field(default_factory=int)"]
MADE = ["{}: int = field()", "{}: int = field(default=1)", "{}: int = field(kw_only=True)"]
MADE += ["{}: int = field(init=False, default=1)"]
# For each library: its imports, the ways to head a class, the base of the first, and the ways to declare a field.
STYLES = {
    "dataclasses": (
        "from dataclasses import KW_ONLY, InitVar, dataclass, field",
        ["@dataclass\nclass {}({}):", "@dataclass(kw_only=True)\nclass {}({}):", "class {}({}):"],
        "Root",
        [*SHARED, *MADE, "_: KW_ONLY", "{}: InitVar[int]", "{} = 1"],
    ),
    "attrs": (
        "import attr\nfrom attrs import define, field",
        ["@define\nclass {}({}):", "@define(kw_only=True)\nclass {}({}):", "@attr.s\nclass {}({}):"],
        "Root",
        [*SHARED, *MADE, "{} = field()", "{} = attr.ib(1)"],
    ),
    "pydantic": (
        "from pydantic import BaseModel, Field",
        ["class {}({}):", "class {}({}, extra='forbid'):"],
        "BaseModel",
        PYDANTIC,
    ),
    "pydantic.v1": (
        "from pydantic.v1 import BaseModel, Field",
        ["class {}({}):", "class {}({}, extra='forbid'):"],
        "BaseModel",
        [*PYDANTIC, "{} = 1"],
    ),
}
CALLS = [(count, named) for count in range(4) for size in range(5) for named in combinations((*NAMES, "z"), size)]


def _source(style, seed):
    """Return pairs of a class and its subclass. A pair that the library refuses leaves no `ChildN`."""
    imports, heads, root, lines = STYLES[style]
    chance = random.Random(seed)
    text = f"from typing import Annotated, Any, ClassVar, Optional\n{imports}\nclass Root: pass\n"
    for number in range(40):
        pair = ""
        for name, base in ((f"Parent{number}", root), (f"Child{number}", f"Parent{number}")):
            own = heads[:2] if base == root else heads
            body = [chance.choice(lines).format(field) for field in chance.sample(NAMES, 2)]
            pair += chance.choice(own).format(name, base) + "".join(f"\n    {line}" for line in body) + "\n"
        text += "try:\n" + "".join(f"    {line}\n" for line in pair.splitlines()) + "except Exception:\n    pass\n"
    return text


def _really_takes(cls, count, named):
    try:
        cls(*[1] * count, **dict.fromkeys(named, 1))
    except (TypeError, ValueError):
        return False
    return True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("style", STYLES)
def test_we_refuse_only_calls_that_the_library_refuses_and_nearly_all_of_those(tmp_path, style):
    api = read(tmp_path, _source(style, seed=7))
    made = {name: cls for name, cls in runpy.run_path(str(tmp_path / "app.py")).items() if name.startswith("Child")}
    refused = caught = 0
    for name, cls in made.items():
        real = api.resolve(f"app.{name}")
        for count, named in CALLS:
            given = Arguments(tuple(Argument(keyword, known(ANY)) for keyword in (*[None] * count, *named)))
            problem, is_taken = accepts(api, real, given).problem, _really_takes(cls, count, named)
            assert not (problem and is_taken), f"{name}, given {count} and {named}, {problem}"
            refused, caught = refused + (not is_taken), caught + bool(problem)
    assert len(made) >= 10
    assert caught >= 0.95 * refused
