from reading import lookup, read, returned, value

APP = """
class Base:
    handler = None
    def make(self): return 1
    def handling(self): return self.handler
    @property
    def size(self): ...
    setter = size.setter
    def parse(text): return text
    parsers = {"text": parse}
class Middle(Base):
    handler = b""
    def make(self): return ""
class Leaf(Middle):
    def make(self):
        if self:
            return super(Middle, self).make()
        return super().make()
class Meta(type): ...
class Tree:
    def __init__(self): self.children = []
    def pick(self, key):
        if key:
            return self.children[0]
        return self.children[1:]
picked = Tree().pick(key())
"""


def test_super_starts_after_the_class_that_it_is_given(tmp_path):
    assert returned(read(tmp_path, APP), "app.Leaf.make") == ["int", "str"]


def test_a_def_in_a_class_body_is_not_always_a_method(tmp_path):
    api = read(tmp_path, APP)
    assert api.resolve("app.Base.setter").code == "not-followed"
    assert returned(api, "app.Base.parse") == ["?"]


def test_an_instance_of_a_metaclass_may_have_any_member(tmp_path):
    api = read(tmp_path, APP)
    assert lookup(api, "app.Meta", "registry") == "open-type"
    assert api.member(api.resolve("app.Base"), "mro").kind.value == "method"


def test_one_subclass_or_one_branch_does_not_speak_for_all(tmp_path):
    api = read(tmp_path, APP)
    assert [*returned(api, "app.Base.handling"), value(api, "app.picked")] == ["bytes?", "list?"]
