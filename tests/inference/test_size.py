from reading import read, spelt, value

from mockfidelity.api.reals import doubts
from mockfidelity.inference import memo


def test_a_type_that_doubles_at_every_step_is_cut_short(tmp_path):
    steps = "\n".join(f"v{n + 1} = {{'a': [v{n}], 'b': (v{n}, 1)}}" for n in range(40))
    api = read(tmp_path, f"v0 = 1\n{steps}\nsmall = v1['a']\nlarge = v40" + "['a'][0]" * 6)
    # In order, since this process lacks the analysis's room for recursion.
    assert all(value(api, f"app.v{n}").startswith("dict") for n in range(1, 41))
    assert not doubts(api.resolve("app.small"))
    assert doubts(api.resolve("app.large"))


def test_a_tangle_is_searched_once(tmp_path, monkeypatch):
    chain = "\n".join(f"v{n + 1} = v{n}" for n in range(400))
    api = read(tmp_path, f"v0 = b''\n{chain}\nfirst = v400 or 1\nsecond = v400 or 1")
    monkeypatch.setattr(memo, "MAX_DEPTH", 40)
    monkeypatch.setattr(memo, "MAX_WASTED_STEPS", 20)
    costs = []
    for name in ("first", "second"):
        with api.query():
            assert spelt(api.attribute(api.module("app"), name)) == "int?"
            costs.append(memo.MAX_STEPS - api._query.steps_left)
    assert costs[1] < costs[0] * 0.75
