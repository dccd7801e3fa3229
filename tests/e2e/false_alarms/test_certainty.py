"""An error needs a proof, a faithful use needs a twin that would be caught, and a guard excuses only what it guards."""

from scenarios import report_of, scenario_test

CONNECTION = """\
class Connection:
    def send(self, text): ...
"""
SCHEMA = """\
class Schema:
    strict = False
    def __init__(self): self.errors = []
    def load(self, data): return data
"""

test_scenario, report = scenario_test(
    {
        "reply_of_an_unread_class": """\
class Reply:
    def __getattr__(self, name): ...
    def close(self): ...
def finish(reply: Reply):
    reply.close()  # unverified
---
app.finish(Mock())
""",
        "write_to_an_open_object": """\
class Server:
    def __init__(self): self.port = 0
def configure(server: Server):
    server.max_retries = 3  # unverified
---
app.configure(Mock())
""",
        "one_caller_cannot_be_followed": f"""\
import pickle
{CONNECTION}
def greet(connection):
    connection.wave()  # unverified
def direct(): greet(Connection())
def stored(data): greet(pickle.loads(data))
---
app.greet(Mock())
""",
        "every_caller_is_followed": f"""\
{CONNECTION}
def greet(connection):
    connection.wave()  # invented-attribute
def direct(): greet(Connection())
---
app.greet(Mock())
""",
        "assigned_further_down_a_loop": f"""\
{CONNECTION}
class Greeter:
    def wave(self): ...
class Slot:
    def __init__(self): self.held = Greeter()
def swap(slots: list[Slot]):
    for slot in slots:
        slot.held.wave()
        slot.held = Connection()  # unverified
---
app.swap([Mock()])
""",
        "base_class_may_pass_isinstance": f"""\
{CONNECTION}
class Plain(Connection): ...
class Friendly(Connection):
    def wave(self): ...
def greet(connection: Connection | Plain):
    if isinstance(connection, (Plain, Friendly)):
        connection.wave()
---
fake = Mock(spec=app.Friendly)
app.greet(fake)
""",
        "parameter_named_like_a_builtin": f"""\
{CONNECTION}
def relay(len=Connection().send):
    len("a", urgent=True)  # bad-call
---
app.relay(Mock())
""",
        "name_like_a_platform": f"""\
{CONNECTION}
def announce(connection: Connection, windows_open, version_label):
    if windows_open and version_label:
        connection.wave()  # invented-attribute
---
app.announce(Mock(), True, "a")
""",
        "function_named_like_a_version": f"""\
{CONNECTION}
def bump_version(draft): return draft.strip()
def announce(connection: Connection, draft: str):
    if bump_version(draft):
        connection.wave()  # invented-attribute
---
app.announce(Mock(), "a")
""",
        "autospecced_method_kept_bound": f"""\
{CONNECTION}
def table(connections): return {{"send": each.send for each in connections}}
def dispatch(handlers):
    handlers["send"]("a")
---
with patch.object(app.Connection, "send", autospec=True):
    app.dispatch(app.table([app.Connection()]))
""",
        "probe_guards_no_keyword": f"""\
{CONNECTION}
def announce(connection: Connection):
    if hasattr(connection, "send"):  # unverified
        connection.send("a", urgent=True)  # bad-call
---
app.announce(Mock())
""",
        "annotation_names_another_class": """\
import httpx
class Session:
    def get(self): return httpx.get("u")
def fetch(session) -> httpx.Request: return session.get()
def show(session):
    reply = fetch(session)
    print(reply.status_code)
    print(reply.ok)  # invented-attribute
---
with patch("APP.Session.get"):
    app.show(app.Session())
""",
        "data_stands_for_the_unknown_result": """\
import httpx, pickle
def query(raw=False):
    reply = httpx.get("u")
    return reply if raw else pickle.loads(reply.content)
def only_raw(): return httpx.get("u")
def tier():
    return query()["tier"]  # unverified
def plan():
    return query().get("plan")  # unverified
def size():
    return len(query())  # unverified
def wrong():
    return only_raw()["tier"]  # wrong-value-type
---
monkeypatch.setattr(app, "query", Mock(return_value={"tier": 1}))
monkeypatch.setattr(app, "only_raw", Mock(return_value={"tier": 1}))
app.tier(), app.plan(), app.size(), app.wrong()
""",
        "probe_of_what_users_may_pass": """\
class Chunk:
    def __init__(self, file): self.file = file
    def start(self):
        if hasattr(self.file, "signal"):  # unverified
            self.file.signal()  # unverified
class Throttled:
    def signal(self): ...
def from_name(name): return Chunk(open(name, "rb"))
def from_file(file): return Chunk(file)
---
app.Chunk(Mock()).start()
""",
        "data_was_for_the_class_that_the_test_chose": """\
import json
class Choice:
    def __init__(self, index): ...
def parse(model, text):
    return model(**json.loads(text))  # unverified
def unpack(model, text):
    fields = text.split()
    return model(*fields)  # unverified
def written(model):
    return model(name="a")  # bad-call
def choose(text): return parse(Choice, text), unpack(Choice, text), written(Choice)
def for_users(model, text): return parse(model, text), unpack(model, text)
---
app.parse(Mock(), '{"name": "a"}'), app.unpack(Mock(), "a b"), app.written(Mock())
""",
        "class_is_made_only_for_another_version": """\
import threading, httpx
IS_NEW = hasattr(httpx.Response, "is_success")
class Old:
    def __init__(self, reply: httpx.Response): self.reply = reply
    def check(self):
        return self.reply.ok  # unverified
class Always(object):
    def __init__(self, reply: httpx.Response): self.reply = reply
    def verify(self):
        return self.reply.ok  # invented-attribute
def install(reply):
    Always(reply)
    with threading.Lock():
        if IS_NEW:
            return
    def later(): return Old(reply)
    return later
---
app.Old(Mock()).check(), app.Always(Mock()).verify()
""",
        "data_that_only_the_test_wrote": """\
import boto3
def direct(tags):
    boto3.client("s3").put_bucket_tagging(Bucket="b", Tagging=tags)  # unverified
def gathered(tags: dict):
    options = {"Bucket": "b", "Tagging": tags}
    boto3.client("s3").put_bucket_tagging(**options)  # unverified
def added(tags):
    options = {"Bucket": "b"}
    options["Tagging"] = dict(tags)
    boto3.client("s3").put_bucket_tagging(**options)  # unverified
def enclosed(tags):
    def send():
        boto3.client("s3").put_bucket_tagging(Bucket="b", Tagging=tags)  # unverified
    send()
def helper(tags):
    boto3.client("s3").put_bucket_tagging(Bucket="b", Tagging=tags)  # bad-call
def own(): helper({"TagSet": [], "Colour": "red"})
---
with patch("boto3.client"):
    tags = {"TagSet": [], "Colour": "red"}
    app.direct(tags), app.gathered(tags), app.added(tags), app.enclosed(tags), app.own()
""",
        "one_caller_has_a_dict": """\
def user_id(response):
    return response.identity_url  # unverified
def from_json(response: dict): return user_id(response)
def from_library(response): return user_id(response)
---
app.user_id(NS(identity_url="u"))
""",
        "built_on_a_stream": """\
def referer(response):
    return response.geturl()  # unverified
---
class Page(io.BytesIO):
    def close(self): ...
    def geturl(self): return "u"
app.referer(Page())
""",
        "decoded_json_is_annotated_a_dict": """\
import json
def request(text) -> dict[str, int]: return json.loads(text)
def first():
    for item in request("[]"):  # unverified
        return item.get("key")  # unverified
---
monkeypatch.setattr(app, "request", Mock(return_value=[{"key": 1}]))
app.first()
""",
        "member_that_a_subclass_adds": f"""\
{SCHEMA}
def check(schema: Schema):
    return schema.is_valid()  # invented-attribute
---
class Extended(app.Schema):
    def is_valid(self): return True
app.check(Extended())
""",
    }
)


def test_a_subclass_is_a_double_only_if_it_overrides_a_method(tmp_path):
    app = SCHEMA + "def run(kind: type[Schema]):\n    schema = kind()\n    return schema.load(1), schema.errors\n"
    test = """
    import app
    class Empty(app.Schema): pass
    class Configured(app.Schema):
        strict = True
        name = "a field"
    class Overriding(Configured):
        def load(self, data): return None
    def test_reals(): assert app.run(Empty) == app.run(Configured)
    def test_double(): assert app.run(Overriding) == (None, [])
    """
    found = report_of(tmp_path, {"app.py": app, "test_app.py": test})
    assert [double["name"] for double in found["doubles"]] == ["Overriding"]
    assert {use["used_at"] for use in found["uses"]} == {"app.py:6", "app.py:7"}


def test_generated_code_that_is_named_like_a_file_is_no_gap(tmp_path):
    app = "def render(title):\n    exec(compile('print(title.upper())', 'page_html.generated.py', 'exec'))\n"
    found = report_of(tmp_path, {"app.py": app, "test_app.py": "import app\ndef test_it(): app.render('a')"})
    assert found["is_complete"]


def test_nothing_of_ours_runs_between_a_cast_and_its_read(tmp_path):
    app = """
    import ctypes
    class Info(ctypes.Structure):
        _fields_ = [("text", ctypes.c_char_p)]
    def name(info): return ctypes.cast(info.text, ctypes.c_char_p).value.decode()
    def size(info): return len(info.text)
    """
    test = """
    import app
    def test_it():
        assert "isascii" not in app.name.__code__.co_names
        assert "isascii" in app.size.__code__.co_names
    """
    assert report_of(tmp_path, {"app.py": app, "test_app.py": test})["is_complete"]


def test_the_projects_own_declarations_may_hide_another_class(tmp_path):
    app = """
        from typing import overload
        class Short: ...
        class Long:
            def rows(self): ...
        @overload
        def table(data: dict, parent: list = ...) -> Short: ...
        @overload
        def table(data: dict, parent: None = ...) -> Long: ...
        def table(data, parent=None): return Short() if parent else Long()
        def count(): return table({}).rows()

        class Report:
            def __init__(self): self.body = Short()
            def size(self): return self.body.rows()
        class Ledger:
            def __init__(self): self.body = Long()
            def total(self): return Report.size(self)
    """
    test = """
        from unittest.mock import Mock, patch
        import app
        def test_it():
            with patch("app.table"):
                app.count()
            ledger = app.Ledger()
            ledger.body = Mock()
            ledger.total()
    """
    report = report_of(tmp_path, {"app.py": app, "test_app.py": test})
    assert [use["site"]["member"] for use in report["uses"]].count("rows") == 2
    assert report["findings"] == []


def test_plain_data_that_is_handed_on_may_stand_for_what_a_user_passes(tmp_path):
    app = """
        import io, os
        class Reader:
            def __init__(self, source): self.source = source
        def from_text(text): return Reader(io.StringIO(text))
        def folder(reader: Reader): return os.path.dirname(reader.source)
    """
    test = "from unittest.mock import Mock\nimport app\ndef test_it(): app.folder(Mock(source='a/b'))"
    assert report_of(tmp_path, {"app.py": app, "test_app.py": test})["findings"] == []
