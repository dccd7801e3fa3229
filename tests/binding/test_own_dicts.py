import ast

import pytest
from reading import read, scope_at

from mockfidelity.api.reals import Frame, Record, solid


@pytest.mark.parametrize(
    ("maker", "user", "keys"),
    [
        ("return {'a': 1, 'b': 2}", "made['a']", ["a", "b"]),
        ("d = dict(a=1); d['b'] = d['a']; return d", "show(made)", ["a", "b"]),
        ("if name: return {'a': 1}\n    return {'b': 1}", "made.get('a')", ["a", "b"]),
        ("return {'a': 1, name: 2}", "made['a']", None),
        ("return {'a': 1, **name}", "made['a']", None),
        ("d = {'a': 1}; d[name] = 2; return d", "made['a']", None),
        ("d = {'a': 1}; fill(d); return d", "made['a']", None),
        ("d = e = {'a': 1}; e['b'] = 2; return d", "made['a']", None),
        ("if name: return name\n    return {'a': 1}", "made['a']", None),
        ("return {'a': 1}", "made.update(more)", None),
        ("return {'a': 1}", "fill(made)", None),
        ("return {'a': 1}", "return made", None),
    ],
)
def test_a_dict_is_closed_only_if_nothing_can_add_a_key(tmp_path, maker, user, keys):
    helpers = "def show(d): print(d['a'])\ndef fill(d): d[key()] = 1\n"
    api = read(tmp_path, f"{helpers}def make(name):\n    {maker}\ndef use(more):\n    made = make(more)\n    {user}")
    scope = scope_at(api, "app.use")
    call = scope.nodes(ast.Call, "")[0]
    api.project.sites.doubled[call.func] = scope
    records = [arm for arm in solid(api.infer(call, Frame(scope))) if isinstance(arm, Record)]
    assert (sorted(records[0].fields()) if records else None) == keys
