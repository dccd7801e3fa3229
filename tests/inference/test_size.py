from reading import read, value

from mockfidelity.api.reals import doubts


def test_a_type_that_doubles_at_every_step_is_cut_short(tmp_path):
    steps = "\n".join(f"v{n + 1} = {{'a': [v{n}], 'b': (v{n}, 1)}}" for n in range(40))
    api = read(tmp_path, f"v0 = 1\n{steps}\nsmall = v1['a']\nlarge = v40" + "['a'][0]" * 6)
    # In order, since this process lacks the analysis's room for recursion.
    assert all(value(api, f"app.v{n}").startswith("dict") for n in range(1, 41))
    assert not doubts(api.resolve("app.small"))
    assert doubts(api.resolve("app.large"))
