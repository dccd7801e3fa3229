"""A fault is caught by whichever route production comes by the object, and in whichever position the use stands."""

from textwrap import dedent, indent

from scenarios import scenario_test

# Each is production, in which CHECK uses `link`, and the test's statements. LINK(x) checks the expression x.
ROUTES = {
    "context_variable": (
        """
        from contextvars import ContextVar
        current = ContextVar("current", default=None)
        def start(): current.set(SMTP())
        def run(): LINK(current.get())
        """,
        "app.current.set(double); app.run()",
    ),
    "context_variable_annotated": (
        """
        import contextvars, typing
        current: contextvars.ContextVar[typing.Any] = contextvars.ContextVar("current")
        def start(): return current.set(SMTP())
        def run(): LINK(current.get())
        """,
        "app.current.set(double); app.run()",
    ),
    "thread_local": (
        """
        import threading
        state = threading.local()
        def start(): state.link = SMTP()
        def run(): LINK(state.link)
        """,
        "app.state.link = double; app.run()",
    ),
    "thread_local_of_an_object": (
        """
        from threading import local
        class Pool:
            def __init__(self): self._local = local()
            def get(self):
                link = getattr(self._local, "link", None)
                if link is None:
                    link = self._local.link = SMTP()
                return link
        def run(pool: Pool): LINK(pool.get())
        """,
        "pool = app.Pool(); pool._local.link = double; app.run(pool)",
    ),
    "namespace": (
        """
        from types import SimpleNamespace
        state = SimpleNamespace(link=None)
        def start(): state.link = SMTP()
        def run(): LINK(state.link)
        """,
        "app.state.link = double; app.run()",
    ),
    "queue": (
        """
        import queue
        idle = queue.LifoQueue(maxsize=2)
        def fill(): idle.put(SMTP(), block=False)
        def run():
            link = idle.get_nowait()
            try: LINK(link)
            finally: idle.put(link)
        """,
        "app.idle.put(double); app.run()",
    ),
    "async_queue": (
        """
        import asyncio
        class Pool:
            def __init__(self): self.idle = asyncio.Queue()
            def fill(self): self.idle.put_nowait(SMTP())
            async def run(self): LINK((await self.idle.get()))
        """,
        "pool = app.Pool(); pool.idle.put_nowait(double); asyncio.run(pool.run())",
    ),
    "deque": (
        """
        from collections import deque
        idle = deque()
        def fill(): idle.append(SMTP())
        def run(): LINK(idle.popleft())
        """,
        "app.idle.append(double); app.run()",
    ),
    "cache_of_anything": (
        """
        from typing import Any
        links: dict[str, Any] = {}
        def start(host): links[host] = SMTP(host)
        def run(host): LINK(links[host])
        """,
        "app.links['a'] = double; app.run('a')",
    ),
    "cache_in_a_class": (
        """
        from typing import Any, Dict
        class Links:
            known: Dict[str, Any] = {}
            @classmethod
            def add(cls, host): cls.known.setdefault(host, SMTP(host))
        def run(): LINK(Links.known.get("a"))
        """,
        "app.Links.known['a'] = double; app.run()",
    ),
    "default_dict": (
        """
        from collections import defaultdict
        links = defaultdict(SMTP)
        def run(): LINK(links["a"])
        """,
        "app.links['a'] = double; app.run()",
    ),
    "executor": ("def run(link): LINK(link)\ndef main(pool: 'Pool'): pool.submit(run, SMTP())", "app.run(double)"),
    "executor_map": ("def run(link): LINK(link)\ndef main(): Pool().map(run, [SMTP(), SMTP()])", "app.run(double)"),
    "builtin_map": ("def run(link): LINK(link)\ndef main(): return list(map(run, [SMTP()]))", "app.run(double)"),
    "sort_key": ("def run(link): LINK(link)\ndef main(): return sorted([SMTP()], key=run)", "app.run(double)"),
    "partial": (
        "from functools import partial\ndef run(tag, link): LINK(link)\njob = partial(run, link=SMTP())",
        "app.run(1, double)",
    ),
    "thread": (
        """
        import threading
        class Job:
            def run(self, link): LINK(link)
            def start(self): threading.Thread(target=self.run, args=(SMTP(),)).start()
        """,
        "app.Job().run(double)",
    ),
    "event_loop": (
        """
        import asyncio
        def run(link): LINK(link)
        async def main(): await asyncio.get_running_loop().run_in_executor(None, run, SMTP())
        """,
        "app.run(double)",
    ),
    "to_thread": (
        "import asyncio\ndef run(link): LINK(link)\nasync def main(): await asyncio.to_thread(run, link=SMTP())",
        "app.run(double)",
    ),
    "table": (
        """
        def run(link): LINK(link)
        def other(text): return text
        JOBS = {"run": run, "other": other}
        def main(name):
            job = JOBS.get(name)
            return job(SMTP()), JOBS["other"](b"")
        """,
        "app.run(double)",
    ),
    "list_of_steps": (
        """
        def run(link): LINK(link)
        STEPS = [run]
        def main():
            for step in STEPS: step(SMTP())
        """,
        "app.run(double)",
    ),
    "table_of_methods": (
        """
        class Job:
            def __init__(self): self.jobs = {"run": self.run}
            def run(self, link): LINK(link)
            def main(self, name): self.jobs[name](SMTP())
        """,
        "app.Job().run(double)",
    ),
    "registry": (
        """
        JOBS = {}
        def job(name):
            def register(function):
                JOBS[name] = function
                return function
            return register
        @job("run")
        def run(link): LINK(link)
        def main(name): JOBS[name](SMTP())
        """,
        "app.run(double)",
    ),
    "computed_name": (
        """
        class Job:
            def on_run(self, link): LINK(link)
            def main(self, name): getattr(self, f"on_{name}")(SMTP())
        """,
        "app.Job().on_run(double)",
    ),
    "decorator_of_a_method": (
        """
        def linked(method):
            def wrapper(self, *args, **kwargs):
                with SMTP() as link:
                    return method(self, link, *args, **kwargs)
            return wrapper
        class Job:
            @linked
            def run(self, link, tag): LINK(link)
        """,
        "double.__enter__.return_value = double; monkeypatch.setattr(app, 'SMTP', lambda: double); app.Job().run(1)",
    ),
    "decorator_with_a_keyword": (
        """
        def linked(host):
            def decorate(function):
                def wrapper(*args): return function(*args, link=SMTP(host))
                return wrapper
            return decorate
        @linked("a")
        def run(tag, link): LINK(link)
        """,
        "monkeypatch.setattr(app, 'SMTP', lambda host: double); app.run(1)",
    ),
    "class_method": (
        """
        class Job:
            def __init__(self, link): self.link = link
            @classmethod
            def connected(cls): return cls(SMTP())
            def run(self): LINK(self.link)
        """,
        "app.Job(double).run()",
    ),
    "dataclass_factory": (
        """
        import dataclasses, typing
        @dataclasses.dataclass
        class Job:
            link: typing.Any = dataclasses.field(default_factory=SMTP)
            def run(self): LINK(self.link)
        """,
        "app.Job(double).run()",
    ),
    "dataclass_lambda": (
        """
        import dataclasses
        @dataclasses.dataclass
        class Job:
            link: object = dataclasses.field(default_factory=lambda: SMTP("a"))
            def run(self): LINK(self.link)
        """,
        "app.Job(double).run()",
    ),
    "dataclass_field": (
        """
        import dataclasses, typing
        @dataclasses.dataclass
        class Job:
            tag: int
            link: typing.Any
            def run(self): LINK(self.link)
        def main(): return Job(1, SMTP())
        """,
        "app.Job(1, double).run()",
    ),
    "attrs_factory": (
        """
        import attrs
        @attrs.define
        class Job:
            link = attrs.field(factory=SMTP)
            def run(self): LINK(self.link)
        """,
        "app.Job(double).run()",
    ),
    "named_tuple": (
        """
        from typing import Any, NamedTuple
        class Job(NamedTuple):
            link: Any
        def run(job): LINK(job.link)
        def main(): run(Job(link=SMTP()))
        """,
        "app.run(app.Job(double))",
    ),
    "own_callback": (
        """
        class Bus:
            def __init__(self): self.listeners = []
            def listen(self, listener): self.listeners.append(listener)
            def send(self):
                for listener in self.listeners: listener(SMTP())
        def run(link): LINK(link)
        Bus().listen(run)
        """,
        "app.run(double)",
    ),
    "librarys_callback": ("import mailbus\ndef run(link): LINK(link)\nmailbus.Bus(on_open=run)", "app.run(double)"),
    "librarys_hook": (
        "import mailbus\ndef run(bus, link): LINK(link)\nbus = mailbus.Bus()\nbus.on_close = run",
        "app.run(None, double)",
    ),
    "lambda_factory": (
        "make = lambda: SMTP()\ndef run(): LINK(make())",
        "monkeypatch.setattr(app, 'SMTP', lambda: double); app.run()",
    ),
    "lambda_that_hands_on": (
        "def run(link): LINK(link)\ndef main(pool: 'Pool'): pool.submit(lambda: run(SMTP()))",
        "app.run(double)",
    ),
    "exit_stack": (
        """
        from contextlib import ExitStack, closing
        def run():
            with ExitStack() as stack: LINK(stack.enter_context(closing(SMTP())))
        """,
        "monkeypatch.setattr(app, 'SMTP', lambda: double); app.run()",
    ),
    "future": (
        "def run(): LINK(Pool().submit(SMTP).result())",
        "monkeypatch.setattr(app, 'SMTP', lambda: double); app.run()",
    ),
    "spread_keywords": (
        "def run(link=None): LINK(link)\ndef main():\n    options = {'link': SMTP()}\n    run(**options)",
        "app.run(double)",
    ),
}
# Each reads the method `entry.is_dir` as if it were a flag.
POSITIONS = {
    "loop": "while entry.is_dir: break",
    "either": "return entry.is_dir or 0",
    "assertion": "assert not entry.is_dir",
    "identity": "return entry.is_dir is True",
    "display": "return all([entry.is_dir, True])",
    "walrus": "return 1 if (flag := entry.is_dir) else 0",
    "helper": "return (lambda: shown(entry.is_dir))()",
    "caller": "return entry.is_dir",
    "subject": "match entry.is_dir:\n        case True: return 1",
    "function": "return int(entry.is_dir)",
    "lookup": "return {True: 1, False: 0}[entry.is_dir]",
}
MAILBUS = """
    from smtplib import SMTP
    class Bus:
        def __init__(self, on_open=None):
            self._on_open, self.on_close = on_open, None
            self._opened = on_open
        def run(self):
            self._opened(SMTP())
            callback = self.on_close
            callback(self, SMTP())
"""
HEAD = "from concurrent.futures import ThreadPoolExecutor as Pool\nfrom smtplib import SMTP\n"


def by_route(production, test):
    """Turn `LINK(x)` into a sound use of x, and a mistake on the next line."""
    lines = []
    for line in dedent(production).strip().split("\n"):
        before, found, operand = line.partition("LINK(")
        margin = " " * (len(line) - len(line.lstrip()) + 4)
        uses = f"it = {operand[:-1]}\nit.noop()\nit.wave()  # invented-attribute"
        lines.append(f"{before.rstrip()}\n{indent(uses, margin)}" if found else line)
    return HEAD + "\n".join(lines) + f"\n---\ndouble = MagicMock()\n{test}"


def by_position(name, statement):
    first, *rest = statement.split("\n")
    mark = "kind-mismatch?" if name == "lookup" else "kind-mismatch"
    production = f"from pathlib import Path\ndef run(entry: Path):\n    {first}  # {mark}\n" + "\n".join(rest)
    around = "\ndef shown(flag): return 'dir' if flag else ''\ndef main(): return 1 if run(Path()) else 0"
    return f"{production}{around}\n---\napp.run(NS(is_dir=False))"


SCENARIOS = {f"by_{name}": by_route(*parts) for name, parts in ROUTES.items()}
SCENARIOS |= {f"in_{name}": by_position(name, statement) for name, statement in POSITIONS.items()}
test_scenario, report = scenario_test(SCENARIOS, {"lib/site-packages/mailbus.py": MAILBUS})
