from reading import read, value

from mockfidelity.api.reals import doubts


def test_a_type_that_doubles_at_every_step_is_cut_short(tmp_path):
    steps = "\n".join(f"v{n + 1} = {{'a': [v{n}], 'b': (v{n}, 1)}}" for n in range(40))
    api = read(tmp_path, f"v0 = 1\n{steps}\nsmall = v1['a']\ndeep = v40" + "['a']" * 30)
    assert value(api, "app.v40").startswith("dict")
    assert not doubts(api.resolve("app.small"))
    assert doubts(api.resolve("app.deep"))
