"""An object is followed through the standard library's containers and iterators, and into functions that are values."""

import pytest
from scenarios import report_of

HEAD = """\
import asyncio, collections, dataclasses, functools, heapq, itertools, random, threading, types, weakref
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from ftplib import FTP
from smtplib import SMTP
def make(*ignored): return SMTP()
async def connect(): return SMTP()
def use(link):
    link.MEMBER()
"""
# In each, production hands `use` an SMTP or an OTHER.
ROUTES = {
    "enumerate": "def run():\n for _, x in enumerate([SMTP(), OTHER]): use(x)",
    "zip": "def run(): use(dict(zip('ab', [SMTP(), OTHER]))['a'])",
    "reversed": "def run(): use(next(reversed([SMTP(), OTHER])))",
    "chain": "def run(): use(next(itertools.chain(*[[SMTP()], [OTHER]])))",
    "map": "def run(): use(next(map(make, [1]))); use(OTHER)",
    "filter": "def run(): use(next(filter(lambda x: x.sock, [SMTP(), OTHER])))",
    "choice": "def run(): use(random.choice((SMTP(), OTHER)))",
    "weak_reference": "def run(x): use(weakref.ref(SMTP() if x else OTHER)())",
    "gather": "async def run(): use((await asyncio.gather(*[connect()]))[0]); use(OTHER)",
    "completed": "def run():\n for f in as_completed([ThreadPoolExecutor().submit(make)]): use(f.result()); use(OTHER)",
    "future": "def run():\n f = Future(); f.set_result(SMTP()); f.set_result(OTHER); use(f.result())",
    "merged_dict": "def run(): use({**{'a': OTHER}, 'b': SMTP()}['a'])",
    "extend": "idle = [SMTP()]\ndef fill(): idle.extend([OTHER])\ndef run(): use(idle[0])",
    "augmented": "def run():\n idle = [SMTP()]\n idle += (OTHER,)\n use(idle[1])",
    "heap": "def run():\n h = [(0, SMTP())]; heapq.heappush(h, (1, OTHER)); use(heapq.heappop(h)[1])",
    "dict_of_lists": "groups = {'a': [SMTP()]}\ndef add(): groups['a'].append(OTHER)\ndef run(): use(groups['a'][0])",
    "default_dict": """\
def run():
 groups = collections.defaultdict(list); groups[1].append(SMTP()); groups[2].append(OTHER); use(groups[2][0])""",
    "named_tuple": """\
Pair = collections.namedtuple('Pair', 'a, b')
def run(): use(Pair(1, SMTP()).b); use(Pair(b=1, a=OTHER)[0])""",
    "namespace": "def run(): use(types.SimpleNamespace(a=SMTP(), b=1).a); use(types.SimpleNamespace(a=OTHER).a)",
    "match": "def run(x):\n match (1, SMTP()) if x else (2, OTHER):\n  case (_, it): use(it)",
    "star": "def run():\n pair = (SMTP(),)\n use(*pair)\n other = (OTHER,)\n use(*other)",
    "built_keywords": "def run(x):\n k = {'link': SMTP()}\n if x: k['link'] = OTHER\n use(**k)",
    "own_keywords": "def take(**k): use(k.pop('it', OTHER))\ndef run(): take(it=SMTP(), other=1)",
    "relay": "def relay(n, *a, **k): use(*a, **k)\ndef run(): relay(1, SMTP()); relay(2, link=OTHER)",
    "retry": """\
def retry(f, *a, **k): return f(*a, **k)
def run(): retry(use, SMTP()); retry(print, 1); retry(use, link=OTHER)""",
    "timer": "def run(): threading.Timer(1, use, [SMTP()]); threading.Timer(1, use, kwargs={'link': OTHER})",
    "initializer": "def run(n): ThreadPoolExecutor(initializer=use, initargs=(SMTP() if n else OTHER,))",
    "starmap": "def run(): itertools.starmap(use, [(SMTP(),), (OTHER,)])",
    "lambda": "def run(): sorted([SMTP(), OTHER], key=lambda x: use(x))",
    "lambda_factory": "MAKERS = {1: lambda host: SMTP(host), 2: lambda host: OTHER}\ndef run(n): use(MAKERS[n](''))",
    "partial": "def two(n, x): use(x)\ndef run(): f = functools.partial(two, 1); f(SMTP()); f(x=OTHER)",
    "returned": "def pick(): return use\ndef run(): pick()(SMTP()); f = pick(); f(OTHER)",
    "default": "def run(then=use): then(SMTP()); then(OTHER)",
    "handed_on": "def inner(f): f(SMTP())\ndef outer(f): inner(f); f(OTHER)\ndef run(): outer(use)",
    "callable": "class Use:\n def __call__(self, x): use(x)\ndef run(): it = Use(); it(SMTP()); it(OTHER)",
    "class_as_decorator": """\
class supplied:
 def __init__(self, f): self.f = f
 def __call__(self): self.f(SMTP()); self.f(OTHER)
@supplied
def run(x): use(x)""",
    "setter": """\
class Job:
 def __init__(self): self.link = SMTP()
 @property
 def link(self): ...
 @link.setter
 def link(self, value): use(value)
def run(): Job().link = OTHER""",
    "frozen": """\
@dataclasses.dataclass(frozen=True)
class Job:
 def a(self): object.__setattr__(self, 'link', SMTP())
 def b(self): object.__setattr__(self, 'link', OTHER)
def run(): use(Job().link)""",
    "thread_subclass": """\
class Worker(threading.Thread): ...
def run(): Worker(target=use, args=(SMTP(),)); Worker(target=use, kwargs={'link': OTHER})""",
    "method_decorator": """\
def supplied(f):
 def wrapper(self, *rest): return f(self, self.link, *rest)
 return wrapper
class Job:
 def __init__(self, n): self.link = SMTP() if n else OTHER
 @supplied
 def work(self, x): use(x)""",
    "filled_by_a_callee": "def fill(out, x): out.append(x)\ndef run(): a = [SMTP()]; fill(a, OTHER); use(a[1])",
    "dict_filled_by_a_callee": "def fill(d): d['b'] = OTHER\ndef run(): a = {'a': SMTP()}; fill(d=a); use(a['b'])",
    "namespace_filled_by_a_callee": """\
def fill(it): it.link = OTHER
def run(): a = types.SimpleNamespace(link=SMTP()); fill(a); use(a.link)""",
    "memoized": """\
def remembered(f):
 known = {}
 def wrapper(*key):
  if key not in known: known[key] = f(*key)
  return known[key]
 return wrapper
@remembered
def opened(n): return SMTP() if n else OTHER
def run(): use(opened(1))""",
    "wrapper_with_named_parameters": """\
def retried(f):
 def wrapper(x): return f(x) or f(x)
 return wrapper
@retried
def work(x): use(x)
def run(): work(SMTP()); work(x=OTHER)""",
    "copy": """\
@dataclasses.dataclass
class Job:
 link: object
def run(): use(dataclasses.replace(Job(SMTP()), link=OTHER).link)""",
}
# Only an FTP has `pwd`.
OTHERS = {"lie": "SMTP()", "twin": "FTP()"}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    files = {}
    for name, route in ROUTES.items():
        for side, other in OTHERS.items():
            module = f"{side}_{name}"
            source = (HEAD + route + "\n").replace("MEMBER", "pwd").replace("OTHER", other)
            # As in a real project, no two modules have a function of the same name.
            files[f"{module}.py"] = source.replace("use", f"use_{module}")
            test = f"from unittest.mock import Mock\nimport {module}\ndef test_it(): {module}.use_{module}(Mock())"
            files[f"test_{module}.py"] = test
    return report_of(tmp_path_factory.mktemp("carried"), files)


def report_of_modules(folder, sources, call):
    """Run a test of each module, which makes the `call`. In that and in the source, _NAME ends a unique name."""
    files = {}
    for name, source in sources.items():
        files[f"{name}.py"] = source.replace("NAME", name)
        test = f"from unittest.mock import MagicMock, Mock\nimport NAME\ndef test_it(): NAME.{call}"
        files[f"test_{name}.py"] = test.replace("NAME", name)
    return report_of(folder, files)


def rules_in(report, module):
    return [each["rule"] for each in report["findings"] if each["used_at"].startswith(f"{module}.py:")]


@pytest.mark.parametrize("name", ROUTES)
def test_a_member_that_nothing_on_the_route_has_is_found(report, name):
    assert rules_in(report, f"lie_{name}") == ["invented-attribute"]


@pytest.mark.parametrize("name", ROUTES)
def test_a_member_of_another_object_on_the_route_is_no_finding(report, name):
    assert rules_in(report, f"twin_{name}") == []


# Each helper also serves a caller whose callback is for an SMTP. Only the library's users show what `link` is.
HELPERS = {
    "by_parameter": "def apply(f, x): return f(x)",
    "by_two_helpers": "def inner(g, y): return g(y)\ndef apply(f, x): return inner(f, x)",
    "by_item": "def apply(f, x): return [f(each) for each in [x]]",
    "by_closure": "def apply(f, x):\n def go(): return f(x)\n return go()",
    "by_object": "class apply:\n def __init__(self, f, x): self.f, self.x = f, x; self.f(self.x)",
}


def test_a_callback_gets_nothing_from_the_other_callers_of_its_helper(tmp_path):
    app = """\
from smtplib import SMTP
HELPER
def where_NAME(link): return link.pwd()
def mail(): apply_NAME(lambda smtp: smtp.noop(), SMTP())
def run(link): apply_NAME(where_NAME, link); apply_NAME(lambda it: it.pwd(), link)
"""
    sources = {name: app.replace("HELPER", helper.replace("apply", "apply_NAME")) for name, helper in HELPERS.items()}
    report = report_of_modules(tmp_path, sources, "run(Mock())")
    assert [use["site"]["member"] for use in report["uses"]].count("pwd") == 2 * len(HELPERS)
    assert report["findings"] == []


TABLE = "TABLE_NAME = {'mail': print, 'files': where_NAME}\n"
# In each, `where` handles "files" alone.
DISPATCHERS = {
    "by_subscript": TABLE + "def send_NAME(kind, payload): TABLE_NAME[kind](payload)",
    "by_get": TABLE + "def send_NAME(kind, payload: object): handler = TABLE_NAME.get(kind.lower()); handler(payload)",
    "by_star": TABLE + "def send_NAME(kind, *rest, **more): TABLE_NAME[kind](*rest, **more)",
    "by_lambda": """\
TABLE_NAME = {}
TABLE_NAME['files'] = lambda it: where_NAME(it)
def send_NAME(kind, payload): TABLE_NAME[kind](payload)""",
    "by_decorator": """\
TABLE_NAME = {}
def on_NAME(kind):
 def register(f):
  TABLE_NAME[kind] = f
  return f
 return register
@on_NAME('files')
def handle_NAME(it): where_NAME(it)
def send_NAME(kind, payload): TABLE_NAME[kind](payload)""",
    "by_method_name": """\
class Bus_NAME:
 def on_files(self, it): where_NAME(it)
 def send_NAME(self, kind, payload): getattr(self, f'on_{kind}')(payload)
send_NAME = Bus_NAME().send_NAME""",
    "by_bus": """\
class Bus_NAME:
 def __init__(self): self.listeners = {}
 def on_NAME(self, event, f): self.listeners.setdefault(event, []).append(f)
 def send_NAME(self, event, *args):
  for f in self.listeners.get(event, []): f(*args)
bus = Bus_NAME()
bus.on_NAME('files', where_NAME)
send_NAME = bus.send_NAME""",
}


@pytest.mark.parametrize(("key", "severities"), [("'files'", ["error"]), ("'mail'", []), ("input()", ["warning"])])
def test_what_comes_with_a_key_goes_to_that_keys_handler(tmp_path, key, severities):
    head = "from smtplib import SMTP\ndef where_NAME(link): return link.pwd()\n"
    sources = {name: f"{head}{text}\ndef run(): send_NAME({key}, SMTP())" for name, text in DISPATCHERS.items()}
    report = report_of_modules(tmp_path, sources, "where_NAME(Mock())")
    for name in DISPATCHERS:
        assert [each["severity"] for each in report["findings"] if name in each["used_at"]] == severities, name


def test_a_handler_that_is_chosen_by_the_payload_does_not_get_every_payload(tmp_path):
    source = """\
from ftplib import FTP
from smtplib import SMTP
def where(link): return link.pwd()
def send(payload): HANDLERS[type(payload)](payload)
HANDLERS = {SMTP: print, FTP: where}
def run(): send(SMTP())
"""
    report = report_of_modules(tmp_path, {"app": source}, "where(Mock())")
    assert [use["verdict"] for use in report["uses"]] == ["unverified"]


@pytest.mark.parametrize("made", ["dict(zip('a', [Queue()]))", "dict(enumerate([Queue()]))", "dict(map(pair, 'a'))"])
def test_a_dict_that_is_made_of_pairs_holds_their_second_items_alone(tmp_path, made):
    source = f"""\
from queue import Queue
def pair(key): return key, Queue()
def size(jobs): return len(jobs)
def run():
 for jobs in {made}.values(): size(jobs)
"""
    report = report_of_modules(tmp_path, {"app": source}, "size(MagicMock())")
    assert rules_in(report, "app") == ["invented-protocol"]


@pytest.mark.parametrize(("member", "rules"), [("radius", []), ("corner", ["invented-attribute"])])
def test_a_caller_that_knows_only_the_base_class_may_bring_another_subclass(tmp_path, member, rules):
    source = f"""\
class Shape: ...
class Square(Shape): ...
class Circle(Shape):
 radius = 1
def measure(shape: Square): return shape.{member}
def run(shapes: list[Shape]): measure(shapes[0])
"""
    assert rules_in(report_of_modules(tmp_path, {"app": source}, "measure(Mock())"), "app") == rules


# Only the library's users show what `link` is, and the SMTP beside it says nothing about that.
NEIGHBOURS = (
    "d = {'mail': SMTP()}; fill(d, link); d['files'].pwd()",
    "{'files': link, 'mail': SMTP()}['files'].pwd()",
    "dict(files=link, mail=SMTP()).get('files').pwd()",
    "[link, SMTP()][0].pwd()",
    "first, _ = [link, SMTP()]; first.pwd()",
    "links = {}; links['files'] = link; links['mail'] = SMTP(); links['files'].pwd()",
    "links = {'mail': SMTP()}; links.update({'files': link}); links['files'].pwd()",
    "{**{'files': link}, 'mail': SMTP()}['files'].pwd()",
    "[it.pwd() for kind, it in zip('fm', (link, SMTP())) if kind == 'f']",
)


def test_an_entry_says_nothing_about_its_neighbour(tmp_path):
    functions = [f"def run_{number}(link): {statement}" for number, statement in enumerate(NEIGHBOURS)]
    calls = [f"def test_{number}(): app.run_{number}(Mock())" for number in range(len(NEIGHBOURS))]
    app = "\n".join(["from smtplib import SMTP", "def fill(table, it): table['files'] = it", *functions])
    test = "\n".join(["from unittest.mock import Mock", "import app", *calls])
    report = report_of(tmp_path, {"app.py": app, "test_app.py": test})
    assert [use["verdict"] for use in report["uses"]] == ["unverified"] * len(NEIGHBOURS)


@pytest.mark.parametrize("applied", ["@named", "@naming()", "@Naming()"])
def test_a_decorator_is_also_given_what_it_decorates(tmp_path, applied):
    app = f"""
        from smtplib import SMTP
        def named(target): return target.__name__ and target
        def naming(): return named
        class Naming:
            def __call__(self, target): return named(target)
        def by_hand(): naming()(SMTP()), Naming()(SMTP())
        {applied}
        def job(): ...
    """
    test = "import app\ndef test_it(): app.named(lambda: None)"
    report = report_of(tmp_path, {"app.py": app, "test_app.py": test})
    assert [use["site"]["member"] for use in report["uses"]] == ["__name__"]
    assert [each for each in report["findings"] if each["severity"] == "error"] == []


@pytest.mark.parametrize(
    ("body", "is_error"),
    [
        ("def __new__(cls, *a): made = super().__new__(cls, *a); made.kind = pick(); return made", False),
        ("def __init__(cls, *a): cls.kind = pick()", False),
        ("def __new__(cls, name, bases, space): return super().__new__(cls, name, bases, {'kind': pick()})", False),
        ("def __init__(cls, *a): cls.other = pick()", True),
    ],
)
def test_a_class_attribute_that_the_metaclass_replaces_is_no_proof(tmp_path, body, is_error):
    source = f"""\
from smtplib import SMTP
def pick(): return eval("None")
class Maker(type):
 {body}
class Job(metaclass=Maker):
 kind = SMTP
def where(link): return link.pwd()
def run(): where(Job.kind())
"""
    report = report_of_modules(tmp_path, {"app": source}, "where(Mock())")
    assert any(each["severity"] == "error" for each in report["findings"]) == is_error
