import json

import pytest

UPDATE = "--mockfidelity-update-baseline"
STRICT = "--mockfidelity-level=strict"
APP = """
import smtplib

def ping(server: smtplib.SMTP, deep=False):
    return server.ping()

def close(server: smtplib.SMTP):
    return server.quit()
"""
MENDED = APP.replace("server.ping()", "server.noop()")
TEST = """
from unittest.mock import Mock
import pytest
import app

def test_ping():
    app.ping(Mock())

def test_close():
    app.close(Mock())
"""
ENTRY = {
    "rule": "invented-attribute",
    "real": "smtplib.SMTP",
    "member": "ping",
    "function": "app.py:ping",
    "reason": "",
    "code": ["return server.ping()"],
    "tests": ["test_app.py"],
    "faults": ["smtplib.SMTP.ping does not exist"],
}


def saved(*entries):
    return json.dumps({"version": 1, "findings": entries}, indent=2) + "\n"


@pytest.fixture
def baseline(project):
    project.write({"app.py": APP, "test_app.py": TEST, "mockfidelity-baseline.json": saved(ENTRY)})
    return project.path / "mockfidelity-baseline.json"


def test_known_findings_pass_through_edits_and_new_ones_fail(project):
    project.write({"pytest.ini": "[pytest]\nmockfidelity_baseline = ci\\known.json"})
    red = project.run(app=APP, test=TEST)
    assert red.code == 1
    assert "the baseline ci/known.json does not exist" in red.output
    assert project.run(UPDATE).code == 0
    assert (project.path / "ci/known.json").read_text() == saved(ENTRY)
    moved = project.run("-v", app="import os\nimport sys\n" + APP)
    assert (moved.code, moved.rules, moved.summary["known"]) == (0, [], 1)
    assert "known app.py:7   invented-attribute" in moved.output
    new = project.run(app=APP.replace("server.quit()", "server.ping()"))
    assert (new.code, [finding["function"] for finding in new.findings]) == (1, ["app.py:close"])


@pytest.mark.parametrize("is_older", [False, True], ids=["current", "without faults"])
def test_an_entry_excuses_one_fault(project, is_older):
    def new_faults(*lines):
        app = APP.replace("return server.ping()", "\n    ".join(lines))
        return [finding["used"]["text"] for finding in project.run(app=app).findings]

    project.run(UPDATE, app=APP.replace("return server.ping()", "server.noop(soon=1)"), test=TEST)
    path = project.path / "mockfidelity-baseline.json"
    (entry,) = json.loads(path.read_bytes())["findings"]
    if is_older:
        del entry["faults"]
        path.write_text(saved(entry))
    assert new_faults("server.noop(late=1)", "server.noop(soon=1)", "server.noop(soon=2)") == ["server.noop(late=1)"]
    assert new_faults("edited = server.noop(soon=1)") == []
    assert new_faults("server.noop(late=1)") == ([] if is_older else ["server.noop(late=1)"])


def test_an_entry_outlives_a_reworded_message(project, baseline):
    baseline.write_text(saved(ENTRY | {"faults": ["as another release put it"]}))
    assert project.run().summary["known"] == 1


def test_an_update_sorts_and_keeps_reasons(project, baseline):
    baseline.write_text(saved(ENTRY | {"reason": "café"}, ENTRY | {"reason": "from a branch"}))
    result = project.run(UPDATE, "-v", app=APP.replace("server.quit()", "server.leave()"))
    entries = json.loads(baseline.read_bytes())["findings"]
    assert [(entry["member"], entry["reason"]) for entry in entries] == [("leave", ""), ("ping", "café; from a branch")]
    assert "because café" in result.output


@pytest.mark.parametrize("arguments", [(), ("test_app.py",), ("-p", "xdist", "-n2")])
def test_a_fixed_entry_fails_at_strict(project, baseline, arguments):
    result = project.run(STRICT, *arguments, app=MENDED)
    assert (result.code, result.summary["fixed"]) == (1, 1)
    assert "fixed: invented-attribute on smtplib.SMTP.ping in app.py:ping" in result.output
    assert baseline.read_text() == saved(ENTRY)


def test_a_fixed_entry_passes_at_error_and_an_update_drops_it(project, baseline):
    result = project.run(app=MENDED)
    assert (result.code, result.summary["fixed"]) == (0, 1)
    assert project.run(UPDATE, STRICT).code == 0
    assert baseline.read_text() == saved()


@pytest.mark.parametrize(
    ("arguments", "test"),
    [
        (("-k", "ping"), TEST),
        (("-k", "ping", "-p", "xdist", "-n2"), TEST),
        (("test_app.py::test_ping",), TEST),
        (("-x",), TEST.replace("app.ping(Mock())", "app.ping(Mock()); assert False")),
        ((), TEST.replace("def test_close", "@pytest.mark.skip\ndef test_close")),
    ],
    ids=["-k", "xdist", "one test", "-x", "skip"],
)
def test_a_partial_run_closes_nothing(project, baseline, arguments, test):
    result = project.run(UPDATE, *arguments, app=MENDED, test=test)
    assert (result.summary["fixed"], len(result.report["unseen"])) == (0, 1)
    assert baseline.read_text() == saved(ENTRY)


@pytest.mark.parametrize(
    ("app", "fixed"),
    [
        (APP.replace("    return server.ping()", "    if deep:\n        return server.ping()\n    server.noop()"), 0),
        (APP.replace("    return server.ping()", "    if deep:\n        server.ping( )\n    server.noop()"), 0),
        (APP.replace("ping(server: smtplib.SMTP", "ping(server"), 0),
        (APP.replace("server.ping()", "server.ping()  # mockfidelity: ignore[invented-attribute]"), 0),
        (APP.replace("def ping(", "def pong(").replace("server.ping()", "1") + "ping = pong\n", 1),
    ],
    ids=["not reached", "edited and not reached", "unverified", "silenced", "gone"],
)
def test_an_absent_finding_is_no_proof(project, baseline, app, fixed):
    result = project.run(app=app)
    assert (result.code, result.summary["fixed"]) == (0, fixed)


@pytest.mark.parametrize(("calls", "fixed"), [("app.ping(Mock())", 0), ("app.ping(Mock()); app.ping(Mock(), 1)", 1)])
def test_the_entrys_own_line_must_run_again(project, baseline, calls, fixed):
    baseline.write_text(saved(ENTRY | {"rule": "bad-call", "member": "noop", "code": ["return server.noop()"]}))
    app = APP.replace("    return server.ping()", "    if deep:\n        return server.noop()\n    server.noop()")
    assert project.run(app=app, test=TEST.replace("app.ping(Mock())", calls)).summary["fixed"] == fixed


def test_a_skip_in_an_unrelated_file_does_not_keep_an_entry_open(project, baseline):
    project.write({"test_other.py": "import pytest\npytest.importorskip('no_such_package')"})
    assert project.run(app=MENDED).summary["fixed"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (saved(ENTRY)[:-9], "is not valid JSON"),
        (saved(ENTRY).replace('      "reason"', '<<<<<<< HEAD\n"reason"'), "merge-conflict marker on line 9"),
        ('{"version": 2}', "has format 2, and this release reads 1, so upgrade"),
        (saved(ENTRY | {"reasons": "x"}), "entry 1: unknown key 'reasons'. The nearest is 'reason'"),
        (saved(ENTRY | {"member": 3}), "entry 1: expected str, found int"),
        ("[]", "is not a JSON object"),
    ],
    ids=["cut", "conflict", "newer", "typo", "type", "list"],
)
def test_a_damaged_file_stops_the_run_and_is_left_alone(project, baseline, text, cause):
    baseline.write_text(text)
    result = project.run(UPDATE)
    assert (result.code, baseline.read_text()) == (pytest.ExitCode.USAGE_ERROR, text)
    assert cause in result.output


def test_a_file_as_windows_saves_it(project, baseline):
    text = saved(ENTRY | {"rule": "Invented_Attribute"}).replace("\n", "\r\n\r\n")
    baseline.write_bytes(text.encode("utf-8-sig"))
    assert project.run().summary["known"] == 1


def test_a_finding_about_a_package_is_known_wherever_it_shows(project):
    project.write({"requirements.txt": "httpx==0.1.0"})
    app = APP.replace("smtplib.SMTP", "httpx.Client").replace("smtplib", "httpx")
    app = app.replace("server.ping()", "server.get('/')").replace("quit", "close")
    assert project.run(UPDATE, app=app, test=TEST).report["known"][0]["rule"] == "pin-mismatch"
    result = project.run("-k", "close")
    assert (result.rules, result.summary["known"]) == ([], 1)
    assert ", pinned to 0.1.0: 1 faithful" in result.output


def test_inline_ignores(project):
    app = """
    import smtplib

    def ping(server: smtplib.SMTP):
        server.one()  # mockfidelity: ignore[invented-attribute]
        server.two(
        )  # noqa  #MockFidelity:ignore[ bad_call, Invented-Attribute ] it is on its way out
        server.three("# mockfidelity: ignore[invented-attribute]")
        # mockfidelity: ignore[invented-attribute]
        server.four()
        server.five()  # mockfidelity: ignore[invented-atribute]
        server.six()  # mockfidelity: ignore

    def close(server):
        pass
    """
    project.write({"idle.py": "x = 1  # mockfidelity: ignore[bad-call]"})
    result = project.run(app=app, test=TEST)
    assert [finding["member"] for finding in result.report["silenced"]] == ["one", "two"]
    assert [finding["member"] for finding in result.findings] == ["three", "four", "five", "six"]
    assert [note.split(". ")[0] for note in result.report["notes"]] == [
        "app.py:6: unused '# mockfidelity: ignore[bad-call]'",
        "app.py:8: unused '# mockfidelity: ignore[invented-attribute]'",
        "app.py:10: unknown rule 'invented-atribute'",
        "app.py:11: name the rule, as in '# mockfidelity: ignore[bad-call]'",
        "idle.py:1: unused '# mockfidelity: ignore[bad-call]'",
    ]
    assert "unused" not in project.run("-k", "close").output


def test_the_baseline_holds_where_only_a_marker_opts_in(project, baseline):
    project.write({"test_app.py": TEST + "\npytestmark = pytest.mark.mockfidelity\n"})
    result = project.pytest("-p", "mockfidelity.plugin")
    assert (result.code, "0 errors, 0 warnings, 1 known" in result.output) == (0, True)


FAKE = """
from unittest.mock import Mock
import app

def test_close():
    server = Mock()
    server.hang_up.return_value = 1
    app.close(server)
"""


@pytest.mark.parametrize(
    ("change", "is_dropped"),
    [
        ({"app.py": APP.replace("close(server: smtplib.SMTP)", "close(server)")}, False),
        ({"test_app.py": FAKE.replace("def test", "import pytest\n@pytest.mark.mockfidelity('off')\ndef test")}, False),
        ({"test_app.py": FAKE.replace("hang_up", "quit")}, True),
        ({"app.py": "class Line:\n    def hang_up(self): ...\ndef close(line: Line): line.hang_up()"}, True),
    ],
    ids=["unbound", "opted out", "mended", "right for its new real"],
)
def test_an_entry_about_a_double_is_dropped_only_on_evidence(project, change, is_dropped):
    assert project.run(UPDATE, app=APP, test=FAKE).summary["known"] == 1
    project.write(change)
    project.run(UPDATE)
    assert ("hang_up" not in (project.path / "mockfidelity-baseline.json").read_text()) == is_dropped


def test_an_entry_about_a_pin_stays_while_the_pins_cannot_be_read(project):
    app = "import requests\ndef get(session: requests.Session): session.close()"
    project.write({"requirements.txt": "requests==0.1"})
    test = "import app, unittest.mock\ndef test_get(): app.get(unittest.mock.Mock())"
    assert project.run(UPDATE, app=app, test=test).summary["known"] == 1
    project.write({"requirements.txt": "requests==0.1\n<<<<<<<"})
    assert project.run().summary["fixed"] == 0
    project.write({"requirements.txt": "requests"})
    assert project.run().summary["fixed"] == 1


def test_a_leak_gives_the_same_exit_code_in_every_order(project):
    project.write({"app.py": "import os\nclock = os.times\ndef now(): return clock()"})
    project.write({"test_leak.py": "import app, unittest.mock\ndef test_leak(): app.clock = unittest.mock.Mock()"})
    project.write({"test_meet.py": "import app\ndef test_meet(): app.now()"})
    project.write({"pytest.ini": "[pytest]\nmockfidelity_level = strict\nmockfidelity_rules = unverified-double = off"})
    orders = [("test_leak.py", "test_meet.py"), ("test_meet.py", "test_leak.py")]
    assert [project.run(*order).rules for order in orders] == [["leaked-patch"]] * 2
    project.run(*orders[1], UPDATE)
    assert [project.run(*order).code for order in orders] == [0, 0]
