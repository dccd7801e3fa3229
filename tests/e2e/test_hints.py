"""Each finding names the change to make. A comment marks each faulty line with what its hint must say."""

import re

import pytest
from scenarios import PRELUDE, report_of

LIBRARY = """
import collections, dataclasses

Point = collections.namedtuple("Point", "x y")
class Refused(Exception): ...
class QuotaException(Exception): ...

class Wire:
    def set_pace(self, seconds): ...

class Reader:
    def __init__(self, url): self.pages = []
class FastReader:
    def __init__(self, url): self.lines = []
class PngCodec: ...
class GifCodec: ...
class TiffCodec: ...
class JpegCodec: ...
class RawShop:
    def orders(self): ...
class WebShop:
    def __init__(self): self.orders = Till()
class SlowReader:
    def __init__(self): self.pages = []

@dataclasses.dataclass(frozen=True)
class Ticket:
    tries: int

class Till:
    def pay_in(self, cents): ...
    def audit(self): ...

class Session:
    def __init__(self):
        self._log = []
        self._mode = "a"
    @property
    def log(self): return list(self._log)
    @property
    def mode(self): return self._mode
    @property
    def is_open(self) -> bool: return True
    def set_mode(self, mode): self._mode = mode
    def note(self, line): self._log.append(line)
    def describe(self) -> str: return str(self._log)
    def get_wire(self) -> Wire: return Wire()
    def connect(self): ...
    def close(self): ...
    def fetch(self, url, deadline=None): ...
    def mail(self, subject, audience): ...
    def tag(self, item, *, loudly=False): ...
    def book(self, item, memo=""): ...
    def tune(self, a=0, b=0, c=0, d=0, e=0, f=0, g=0, h=0, i=0, j=0, k=0, retry_count=0): ...
    async def load(self) -> str: return ""
"""
MOCKED = """
import json, subprocess, time, boto3, httpx, kit, openai, redis
def renamed(response: httpx.Response): response.ok  # use is_success; change the double's ok to match
def longer(response: httpx.Response): response.reason  # use reason_phrase, if that is what was meant
def one_step(session: kit.Session): session.set_pace(1)  # use get_wire().set_pace; move the double's set_pace
def opposite(session: kit.Session): session.disconnect()  # use close(), if
def unlike(response: httpx.Response): response.banana  # `mockfidelity api httpx.Response` lists
def few(till: kit.Till): till.deposit(1)  # all that fits here is pay_in();
def rewritten(process: subprocess.Popen): process.is_running()  # use `poll() is None`
def called(session: kit.Session): session.is_open()  # drop the parentheses; make the double's is_open a plain value
def uncalled(session: kit.Session): session.load.split()  # `await x.load()`; make the double's load an async method
def entered(session: kit.Session):
    with session: pass  # contextlib.closing
def with_setter(session: kit.Session): session.mode = "b"  # call set_mode()
def with_mutator(session: kit.Session): session.log = []  # change it through note(line);
def per_call(session: kit.Session): session.deadline = 1  # pass deadline= with each call, as to fetch()
def frozen(ticket: kit.Ticket): ticket.tries = 1  # dataclasses.replace(x, tries=...); use a real Ticket
def lacking(session: kit.Session): session.mail("hi", readers=[])  # use audience=, which the call lacks
def missing(session: kit.Session): session.mail("hi")  # also pass audience; change what the test expects
def by_keyword(session: kit.Session): session.tag(1, True)  # by keyword, as loudly=
def leftover(session: kit.Session): session.book(1, remark="")  # all that fits is memo=
def swapped(session: kit.Session): session.tune(retry_cuont=1)  # use retry_count=;
"""
PATCHED = """
import asyncio, time, boto3, kit, openai, redis
def many(): boto3.client("s3").put_object(Bucket="b", Key="k", Tags="")  # use Tagging=;
def nested():
    boto3.client("sqs").send_message_batch(QueueUrl="u", Entries=[{"Id": "1", "Body": ""}])  # use 'MessageBody', if
def streamed():
    boto3.client("s3").get_object(Bucket="b", Key="k")["Body"].decode()  # .read() first; have the double give
def key():
    boto3.client("s3").head_object(Bucket="b", Key="k")["content_length"]  # use 'ContentLength'; change the double's
def encoded(): redis.Redis().get("k").startswith("a")  # decode_responses=True, or .decode()
def keyed():
    openai.OpenAI().models.retrieve("m")["id"]  # read attributes, as in .id, in place of keys
def no_sibling(): kit.WebpCodec()  # we do not know what the real has for WebpCodec
def looked_into():
    shop = kit.Shop()  # use WebShop, if
    shop.orders.audit()
def text(): time.sleep("1")  # convert seconds with float(...)
def served(): kit.BookReader("u").pages  # use Reader, if
def caught():
    try: kit.Session().connect()
    except QuotaError: pass
class QuotaError(Exception): ...
def gone():
    from kit.errors import Refused  # import Refused from kit; drop the stub of kit.errors
def tested():
    reply = kit.Session().get_wire()
    if isinstance(reply, dict): reply.get("a")  # drop the test for dict, and treat the value as Wire
def awaited(): asyncio.run(awaiting(kit.Session()))
async def awaiting(session: kit.Session):
    await session.describe()  # drop the await; make the double's describe a plain function
def unused(session: kit.Session): session.connect()
"""
TESTS = """
import inspect, mocked, patched
@pytest.mark.parametrize("name", [name for name, _ in inspect.getmembers(mocked, inspect.isfunction)])
def test_mocked(name): getattr(mocked, name)(MagicMock(load="text"))
def test_patched():
    with patch("boto3.client") as client, patch("redis.Redis") as store, patch("openai.OpenAI") as ai:
        client().get_object.return_value = {"Body": b""}
        client().head_object.return_value = {"content_length": 1}
        store().get.return_value = "a"
        ai().models.retrieve.return_value = {"id": 1}
        patched.many(), patched.nested(), patched.streamed(), patched.key(), patched.encoded(), patched.keyed()
    with patch("time.sleep"), patch("patched.kit"), patch.dict(sys.modules, {"kit.errors": MagicMock()}):
        patched.text(), patched.served(), patched.gone(), patched.no_sibling(), patched.looked_into()
def test_caught():
    with patch("kit.Session") as made:
        made().connect.side_effect = patched.QuotaError  # catch kit.QuotaException at patched.py:21; have
        patched.caught()
        made().get_wire.return_value, made().describe = {}, AsyncMock()
        patched.tested(), patched.awaited()
def test_unused():
    session = Mock()
    session.reheat.return_value = 1  # no production names it, so take it off
    patched.unused(session)
    session.closed_down.assert_not_called()  # assert on the member that production would really call
    session.clsoe.assert_not_called()  # assert on close, if
"""
FILES = {"mocked.py": MOCKED, "patched.py": PATCHED, "test_hints.py": PRELUDE + TESTS}
MARKS = {
    f"{file}:{number}": found[1]
    for file, text in FILES.items()
    for number, line in enumerate(text.split("\n"), 1)
    if (found := re.search("  # (.+)", line))
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    report = report_of(tmp_path_factory.mktemp("hints"), {**FILES, "lib/site-packages/kit/__init__.py": LIBRARY})
    return {finding["used_at"]: finding for finding in report["findings"]}


@pytest.mark.parametrize(("place", "words"), MARKS.items())
def test_the_hint_names_the_change(findings, place, words):
    assert words in findings[place]["hint"]["text"]


def test_a_long_signature_shows_the_parameters_that_matter(findings):
    shown = findings["patched.py:3"]["definition"]["text"]
    assert re.fullmatch(r"put_object\(\*, Bucket, Key, Tagging=\.\.\.\) and \d\d optional parameters", shown)


def test_an_adapters_remedy_comes_first_and_its_fault_costs_no_finding(project):
    adapter = """
        from mockfidelity import adapters as a
        @a.hookimpl
        def mockfidelity_adapt(question):
            if isinstance(question, a.RemedyQuestion):
                return {"httpx.Response.ok": a.Remedy("ask Ada", ("ada",), "tell Bob")}[question.path]
    """
    project.write(
        {
            "advice.py": adapter,
            "app.py": "import httpx\ndef run(r: httpx.Response):\n    r.ok\n    r.reason",
            "test_app.py": "import app, unittest.mock\ndef test_run():\n    app.run(unittest.mock.Mock())",
        }
    )
    assert [each["hint"] for each in project.run("-o", "mockfidelity_adapters=advice.py").findings] == [
        {"text": "ask Ada; tell Bob", "names": ["ada"]},
        {"text": "none, since working it out failed with KeyError", "names": []},
    ]
