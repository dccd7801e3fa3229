"""Tests that would notice being watched do not."""

import pytest

pytestmark = pytest.mark.fresh

APP = """
    import smtplib, warnings

    def use(thing):
        thing.size = thing.size
        return thing.act(thing, [thing], key={"act": thing})

    def lie():
        smtplib.SMTP().hang_up()

    def endless(thing):
        return endless(thing.real)

    def spin(thing):
        while True:
            thing.act(thing)

    def deprecated():
        warnings.warn("old", stacklevel=2)

    def call_deprecated():
        deprecated()
"""
TEST = """
    import builtins, contextlib, gc, importlib, marshal, os, pickle, signal, subprocess, sys, threading, weakref
    from unittest.mock import MagicMock, Mock, patch
    import pytest
    import app

    class Touchy:
        asked, size = [], 0

        def __getattribute__(self, name):
            Touchy.asked.append(name)
            return object.__getattribute__(self, name)

        def act(self, *args, **kwargs):
            return self

        def refuse(self, *args):
            raise SystemExit("evaluated")

        __repr__ = __eq__ = __hash__ = __bool__ = __len__ = __iter__ = refuse

    def test_a_double_is_neither_evaluated_nor_kept():
        double = Touchy()
        alive = weakref.ref(double)
        assert app.use(double) is double
        del double
        assert (Touchy.asked, alive() is None) == (["size", "act"], True)

    def test_a_mock_is_neither_marked_nor_kept():
        used, unwatched = MagicMock(), MagicMock()
        app.use(used)
        unwatched.size = unwatched.size
        unwatched.act()
        assert (dir(used), len(used.mock_calls)) == (dir(unwatched), 1)
        alive = weakref.ref(used)
        del used
        gc.collect()
        assert alive() is None

    def test_text_that_a_double_hands_out_is_not_kept():
        text = "".join(["long"] * 100)
        double = Touchy()
        double.act = lambda *args, **kwargs: text
        before = sys.getrefcount(text)
        app.use(double)
        assert sys.getrefcount(text) == before

    PATCHED = '''builtins.open io.open os.stat os.scandir os.getcwd os.path.exists os.path.normpath os.path.realpath
        re.search re.compile re.match time.time time.monotonic json.dumps marshal.dumps marshal.loads ast.parse ast.walk
        builtins.compile builtins.sorted builtins.id hashlib.blake2b warnings.simplefilter warnings.filterwarnings'''

    @pytest.mark.parametrize("target", PATCHED.split())
    def test_we_call_nothing_that_is_patched(target):
        owner, _, name = target.rpartition(".")
        real = getattr(importlib.import_module(owner), name)
        counts = []
        for module in (f"ours_{name}", f"fakes.{name}"):
            sys.modules.pop(module, None)
            importlib.util.find_spec(module)
            with patch(target, wraps=real) as spy:
                importlib.import_module(module).use(Mock())
            counts.append(spy.call_count)
        assert counts[0] == counts[1]

    def test_recursion_ends_as_usual():
        with pytest.raises(RecursionError):
            app.endless(1)

    @pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timers")
    def test_a_signal_handlers_exception_arrives():
        def expire(*_):
            raise TimeoutError
        signal.signal(signal.SIGVTALRM, expire)
        for _ in range(10):
            with pytest.raises(TimeoutError):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
                app.spin(Touchy())

    def test_warnings_blame_the_same_line():
        with pytest.warns(UserWarning) as caught:
            app.call_deprecated()
        assert (caught[0].filename, caught[0].lineno) == (app.__file__, 21)

    def test_threads():
        threads = [threading.Thread(target=lambda: [app.use(Mock()) for _ in range(20)]) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]

    def test_code_can_be_reloaded_and_marshalled():
        importlib.reload(app)
        copy = type(app.use)(marshal.loads(marshal.dumps(app.use.__code__)), {})
        assert copy(Mock(**{"act.return_value": 1})) == 1
        assert pickle.loads(pickle.dumps(app.use)) is app.use

    def test_that_leaves_a_mess(tmp_path):
        with patch("smtplib.SMTP"):
            app.lie()
        subprocess.run = subprocess.Popen = Mock()
        sys.executable = "nowhere"
        sys.path.append("relative")
        patch("tempfile.mkdtemp").start()
        os.chdir(tmp_path)
        os.environ.clear()
"""


def test_watching_changes_no_test(project):
    names = {target.rpartition(".")[2] for target in TEST.split("'''")[1].split()}
    project.write({file: APP for name in names for file in (f"ours_{name}.py", f"fakes/{name}.py")})
    result = project.run("-W", "error", "-o", "pythonpath=.", app=APP, test=TEST)
    assert [line.split()[1] for line in result.run.outlines if line.startswith("FAILED")] == [
        "test_app.py::test_that_leaves_a_mess"
    ]
    assert (result.rules, result.report["notes"]) == (["invented-attribute"], [])


def test_a_site_that_a_hot_loop_wore_out_is_watched_again_for_a_new_double(project):
    app = "import smtplib\ndef greet(): return smtplib.SMTP.ehlo_msg.upper, smtplib.SMTP(local_hostname='a').quit"
    test = """
        from unittest.mock import patch
        import app
        def test_greet():
            for _ in range(2000):
                app.greet()
            with patch("smtplib.SMTP"):
                app.greet()
    """
    assert "quit" in [use["member"] for use in project.run(app=app, test=test).report["uses"]]


def test_a_fake_is_seen_late_in_a_loop_and_late_in_a_long_expression(project):
    app = f"""
        def close_all(files): return [file.close() for file in files]
        def describe(path, last): return [{"path.name, " * 600}last.name]
    """
    test = """
        import io, pathlib, types, app
        class Pipe:
            def close(self): pass
        def test_short_loop(): app.close_all([io.StringIO()] * 19 + [Pipe()])
        def test_long_expression(): app.describe(pathlib.Path(), types.SimpleNamespace(name=""))
    """
    assert [use["member"] for use in project.run(app=app, test=test).report["uses"]] == ["close", "name"]


def test_a_double_is_seen_where_the_same_call_has_so_far_been_real(project):
    app = """
        import functools, textwrap
        def logged(function):
            return functools.wraps(function)(lambda *args: function(*args))
        def tidy(text): return textwrap.dedent(text)
        def apply(step, text): return step(text)
    """
    test = """
        import textwrap, app
        from unittest.mock import create_autospec, patch
        def test_real(): app.tidy(""), app.apply(app.logged(textwrap.dedent), "")
        def test_doubled():
            with patch("textwrap.dedent"):
                app.tidy("")
            app.apply(app.logged(create_autospec(textwrap.dedent)), "")
    """
    assert {use["used_at"] for use in project.run(app=app, test=test).report["uses"]} >= {"app.py:4", "app.py:5"}


def test_a_run_without_us_never_loads_rewritten_code(project):
    test = """
        import inspect, app
        def test_is_plain():
            assert app.use.__code__ in compile(inspect.getsource(app), app.__file__, "exec").co_consts
    """
    assert [project.run(app=APP, test=test).code, project.pytest().code] == [1, 0]


AFTER_REALS = """
    import sys, types
    from unittest.mock import MagicMock, Mock, patch
    import app
    class FakeMaker:
        made = 1

    def test_reals_of_the_very_same_classes():
        for _ in range(3):
            app.handed(app.Source()), app.fed(app.Source()), app.forced(app.SHARED)
            app.unique(app.Maker), app.imports()
    def test_handed():
        app.handed(Mock(spec=app.Source, **{"name.return_value": "text"}))
    def test_fed():
        source = MagicMock(spec=app.Source)
        source.__iter__.return_value = iter([f"{n} fed" for n in range(2)])
        app.fed(source)
    def test_forced():
        with patch.object(app.SHARED, "extra", 1, create=True):
            app.forced(app.SHARED, True)
    def test_unique():
        app.unique(FakeMaker)
    def test_imports():
        with patch.dict(sys.modules, colorsys=types.ModuleType("colorsys")):
            app.imports()
"""


def test_a_double_is_seen_after_reals_of_its_own_class(project):
    app = """
        from collections.abc import Iterator
        class Source:
            def name(self) -> str: return "real"
            def __iter__(self) -> Iterator[str]: return iter(["real"])
        class Maker:
            made = 1
        SHARED = Source()
        def handed(source: Source):
            name = source.name()
            name.upper()
        def fed(source: Source):
            for item in source:
                item.upper()
        def forced(source: Source, must=False):
            try: source.extra
            except Exception: assert not must
        def unique(maker: type[Maker]): maker.made
        def imports(): import colorsys
    """
    result = project.run(app=app, test=AFTER_REALS)
    result.run.assert_outcomes(passed=5, failed=1)
    assert {use["site"]["line"] for use in result.report["uses"]} == {9, 10, 12, 13, 15, 17, 18}
    assert result.rules == ["invented-target"]
