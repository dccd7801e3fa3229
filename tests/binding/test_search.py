"""Text only chooses the files to parse."""

from reading import read

APP = '''
"""Do not read x.told, nor setattr(x, "told", 1)."""
class Base: ...
class  Spaced (Base):  # x.told
    def run(self): ...
class Remarked(
    Other,  # 1) first
    Base,
):
    def run(self): ...
def work(x, y):
    x.annotated: int = x.plain
    (x.paired, y) = getattr(
        max(x, y), "probed"
    )
    setattr(max(x, y), "named", 1)
    helper (x)
'''


def test_comments_do_not_count_and_spacing_does_not_matter(tmp_path):
    api = read(tmp_path, APP)
    search, names = api.project.search, ("told", "plain", "probed", "named", "annotated", "paired")
    assert [name for name in names if search.reads(name)] == ["plain", "probed"]
    assert [name for name in names if search.sets_by_name(name)] == ["named"]
    assert [name for name in names if search.stores(name)] == ["annotated", "paired"]
    assert [name for name in names if not api.sources.in_production(name)] == ["told"]
    assert [each.cls.name for each in api.overriding(api.instance("app.Base"), "run")] == ["Spaced", "Remarked"]
