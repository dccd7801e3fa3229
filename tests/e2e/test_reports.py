import json
import re
import shutil
from dataclasses import replace
from urllib.parse import unquote

import pytest
from jsonschema import ValidationError
from markdown_it import MarkdownIt
from report_schema import validator

from mockfidelity.cli import main
from mockfidelity.core.findings import CheckedUse, Dependency, Finding, Hint, Level, Severity, Verdict
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import Claim, DoubleKind, How, Op, Root, Shape, Sighting, Site, Supply
from mockfidelity.report import github, html, markdown, sarif, terminal
from mockfidelity.report import json as json_report
from mockfidelity.report.model import BaselineEntry, Contract, Known, Report

APP = """
import httpx

def up(client: httpx.Client):
    return client.get("/").ok
"""
TEST = '''
import app

class FakeResponse:
    @property
    def ok(self):
        token = "sk-plain"  # sk-comment
        pin = 987654
        header = f"sk-format {token}", b"sk-bytes"
        return """
        sk-long
        """

class FakeClient:
    def get(self, url):
        return FakeResponse()

def test_up():
    assert app.up(FakeClient())
'''
AWKWARD = "a</script><!--<img src=x>|\\|`` ``` $data {0} [x](1) @me,%0A\n::error::b\r\x1b[2J##[error]c"
SHOWN = terminal.visible(AWKWARD)


def awkward_report():
    side, dependency = Evidence(Place(AWKWARD, 3), AWKWARD), Dependency(AWKWARD, "1", "2")
    finding = Finding("bad-call", Severity.ERROR, AWKWARD, AWKWARD, AWKWARD, side, AWKWARD, side, side, side)
    finding = replace(finding, hint=Hint(AWKWARD), dependency=dependency, tests=(AWKWARD,), fails_under=AWKWARD)
    use = CheckedUse(Site(AWKWARD, 3, 0, 3, 1, Op.CALL, ""), side, "", Verdict.UNVERIFIED, AWKWARD, "", dependency)
    return Report(
        Level.ERROR,
        (replace(use, reason=AWKWARD),),
        (finding,),
        notes=(AWKWARD,),
        contracts=(Contract(AWKWARD, (AWKWARD,), (AWKWARD,), (AWKWARD,)),),
        known=(Known(**vars(finding), reason=AWKWARD),),
        fixed=(BaselineEntry("bad-call", AWKWARD, "", ""),),
        excerpts={str(side.place): ((3, AWKWARD),)},
    )


def large_report():
    uses, findings = [], []
    for line in range(1, 5001):
        side, dependency = Evidence(Place("app.py", line), f"client.call_{line}()"), Dependency(f"lib{line % 2}", "1")
        verdict, site = (
            Verdict.FAITHFUL if line % 5 else Verdict.UNFAITHFUL,
            Site("app.py", line, 0, line, 1, Op.CALL, ""),
        )
        uses.append(CheckedUse(site, side, "", verdict, dependency=dependency, met_real=line > 7))
        if verdict is Verdict.UNFAITHFUL:
            findings.append(Finding("bad-call", Severity.ERROR, "", "", "no " * 400, side, dependency=dependency))
    return Report(Level.ERROR, tuple(uses), tuple(findings))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report's page, which must load nothing else and log no error."""
    page, path, events = browser.new_page(offline=True), tmp_path / "page.html", []
    for event in ("console", "pageerror"):
        page.on(event, lambda happened: events.append(str(happened)))
    page.on("request", lambda request: events.append(request.url))

    def show(text):
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


def test_the_schema_refuses_a_broken_report(project):
    validator().check_schema(validator().schema)
    result = project.run("-v", app=APP, test=TEST)
    (httpx,) = result.report["dependencies"]
    assert (httpx["name"], httpx["only_doubled"]) == ("httpx", ["app.py:4"])
    assert f"httpx {httpx['version']}: 1 faithful, 1 unfaithful; 2 only ever met a double" in result.output
    assert "only a double: app.py:4   httpx.Client.get" in result.output
    assert result.findings[0].pop("hint")["names"]
    with pytest.raises(ValidationError, match="'hint' is a required property"):
        validator().validate(result.report)


def test_stored_sightings_keep_their_meaning(tmp_path):
    document = json.loads(json_report.render(Report(Level.ERROR)))
    site, shape = ["app.py", 1, 2, 3, 4, "call", "get"], ["builtins.bool", True, [], [], False]
    root = [site, ["spec", "httpx.Client", ["()"], ["get"]], True]
    sighting = [site, "fake", None, "defines a method", root, [[0, shape]], ["url"], shape, "FakeClient"]
    document["observed"] = {"observations": [[sighting, [["test_app.py", 5], "FakeClient"], None]]}
    (tmp_path / "report.json").write_text(json.dumps(document))
    (seen,) = json_report.read(tmp_path / "report.json").observed.observations
    site = Site(file="app.py", line=1, column=2, end_line=3, end_column=4, op=Op.CALL, member="get")
    claim = Claim(how=How.SPEC, real="httpx.Client", steps=("()",), members=("get",))
    assert seen.sighting == Sighting(
        site=site,
        kind=DoubleKind.FAKE,
        supply=Supply.METHOD,
        root=Root(site=site, claim=claim, on_receiver=True),
        arguments=((0, Shape(type="builtins.bool", truth=True)),),
        parameters=("url",),
        result=Shape(type="builtins.bool", truth=True),
        fake="FakeClient",
    )
    assert (seen.double, seen.bound) == (Evidence(Place(file="test_app.py", line=5), "FakeClient"), None)


def test_sarif_has_both_sides_and_a_fingerprint_that_survives_edits(project):
    def result(app):
        project.run("--mockfidelity-report=out/Found.SARIF", app=app, test=TEST)
        (found,) = json.loads((project.path / "out/Found.SARIF").read_bytes())["runs"][0]["results"]
        return found

    before, after = result(APP), result("import os\n" + APP)
    assert [each["locations"][0]["physicalLocation"]["region"]["startLine"] for each in (before, after)] == [4, 6]
    assert len({each["partialFingerprints"]["primaryLocationLineHash"] for each in (before, after)}) == 1
    assert [each["physicalLocation"]["artifactLocation"] for each in before["relatedLocations"][:2]] == [
        {"uri": "test_app.py", "uriBaseId": "%SRCROOT%"},
        {"uri": "httpx/_models.py", "uriBaseId": "IMPORTROOT"},
    ]


@pytest.mark.parametrize("arguments", [(), ("-p", "xdist", "-n2"), ("--no-summary",), ("-p", "no:terminal")])
def test_github_gets_one_annotation_and_one_summary(project, monkeypatch, arguments):
    project.write({"api/pytest.ini": "", "api/app.py": APP, "api/test_app.py": TEST, "summary.md": "Earlier.\n"})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    (line,) = (line for line in project.run("api", *arguments).run.outlines if line.startswith("::"))
    assert line.startswith("::error file=api/app.py,line=4,title=mockfidelity invented-attribute::")
    summary = (project.path / "summary.md").read_text()
    assert summary.startswith("Earlier.\n")
    assert summary.count("### Error: invented-attribute at `app.py:4`") == 1


def test_a_long_job_summary_stays_within_githubs_limit():
    report = large_report()
    assert len(github.job_summary(markdown.blocks(report)).encode()) < 2**20 < len(markdown.render(report).encode())
    assert github.job_summary(markdown.blocks(report)).endswith("too long for a job summary.\n")


@pytest.mark.parametrize(
    ("path", "cause"),
    [("app.py/r.json", "Not a directory"), ("folder.md", "it is not a file"), ("r.htm", "The nearest is '.html'")],
)
def test_a_bad_report_path_is_refused_before_any_test(project, path, cause):
    project.write({"folder.md/kept": ""})
    result = project.run(f"--mockfidelity-report={path}", app=APP, test="open('collected', 'w')")
    assert (result.code, (project.path / "collected").exists()) == (pytest.ExitCode.USAGE_ERROR, False)
    assert cause in result.output


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mockfidelity-shapes.json", b""),
        ("known.json", b'<<<<<<< HEAD\n{"version": 1, "findings": ['),
        ("known.sarif.json", '{"findings": [], "version": 1}'.encode("utf-16")),
        ("learned.json", b'{"format": 1, "shapes": []}'),
    ],
)
def test_no_command_writes_a_report_over_a_file_that_users_keep(tmp_path, capsys, name, content):
    kept, source = tmp_path / name, tmp_path / "report.json"
    kept.write_bytes(content)
    source.write_text(json_report.render(Report(Level.ERROR)))
    for command, flag in (("merge", "-o"), ("check", "--report")):
        assert main([command, str(source), flag, str(kept)]) == 2
        assert "which a report must not replace" in capsys.readouterr().err
    assert kept.read_bytes() == content


def test_a_report_is_not_written_where_the_run_will_learn(project):
    result = project.run("--mockfidelity-learn", "-o", "mockfidelity_shapes=report.json", app=APP, test=TEST)
    assert (result.code, "one would replace the other" in result.output) == (pytest.ExitCode.USAGE_ERROR, True)


def test_a_parameter_that_the_source_does_not_spell_is_in_no_file(project, monkeypatch):
    test = """
    import os, pytest, app
    from unittest.mock import Mock

    @pytest.mark.parametrize("key", [os.environ["KEY"], "plain", {}, os.environ["KEY"] + "-left"])
    def test_up(key):
        app.up(Mock())
    """
    names = ["report.json", "r.html", "r.md", "r.sarif", "summary.md"]
    for variable, value in {"KEY": "tok-8f3a91", "GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": names[-1]}.items():
        monkeypatch.setenv(variable, value)
    result = project.run("-k", "not left", *(f"--mockfidelity-report={n}" for n in names[1:-1]), app=APP, test=test)
    assert [test.partition("test_up")[2] for test in result.findings[0]["tests"]] == ["[#1]", "[plain]", "[key2]"]
    assert result.report["receipt"]["left_out"] == ["test_app.py::test_up[#4]"]
    assert [name for name in names if b"8f3a91" in (project.path / name).read_bytes()] == []


def test_text_stays_text_in_a_log():
    report = awkward_report()
    lines = "\n".join(terminal.summary(report, verbose=True)).splitlines()
    assert not [line for line in lines if re.search(r"^\s*::|##\[|\x1b", line)]
    assert any("1 unverified, as the real half was skipped; production uses a</script>" in line for line in lines)
    (command,) = "\n".join(github.commands(report)).splitlines()
    _, head, message = command.split("::", 2)
    assert [part.partition("=")[0] for part in head.split(",")] == ["error file", "line", "title"]
    assert unquote(message) == terminal.finding_text(report.findings[0])


def test_text_stays_text_in_markdown():
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown.render(awkward_report()))
    tokens = [token for block in blocks for token in block.children or [block]]
    assert {token.type for token in tokens if re.search("script|@me|::error", token.content)} == {
        "code_inline",
        "fence",
    }
    assert [token.type for token in tokens].count("td_open") == 5
    assert {SHOWN, f"{SHOWN} 1, pinned to 2"} <= {token.content for token in tokens}


def test_text_stays_text_in_sarif_and_json(tmp_path):
    report = awkward_report()
    (new,) = json.loads(sarif.render(report))["runs"][0]["results"]
    assert "{{0}} \\[x\\](1)" in new["message"]["text"]
    assert unquote(new["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == AWKWARD
    (tmp_path / "r.json").write_text(json_report.render(report))
    assert json_report.read(tmp_path / "r.json") == replace(report, excerpts={})


def test_text_stays_text_in_the_page(show):
    page = show(html.render(awkward_report()))
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert page.locator("mark").all_text_contents() == [SHOWN] * 4


@pytest.fixture
def written_page(project):
    project.run("--mockfidelity-report=report.html", app=APP, test=TEST)
    return (project.path / "report.html").read_text(encoding="utf-8")


def test_the_page_holds_no_literal_from_a_test(written_page):
    assert "pin = " in written_page
    assert not re.search("sk-[a-z]|987654", written_page)


def test_the_page_holds_no_literal_from_a_patch(project):
    test = """
    from unittest.mock import Mock, patch
    import app

    def test_up():
        with patch("httpx.get", return_value=Mock(ok="sk-patched")):
            app.up()
    """
    app = "import httpx\ndef up():\n    return httpx.get('/').ok"
    assert project.run("--mockfidelity-report=report.html", app=app, test=test).rules == ["invented-attribute"]
    page = (project.path / "report.html").read_text(encoding="utf-8")
    assert ("return_value=Mock(ok=" in page, "sk-patched" in page) == (True, False)


def test_the_page_shows_both_sides_in_light_and_dark(written_page, show):
    page = show(written_page)
    double, real = page.locator(".side").all()
    assert "class FakeResponse:" in double.locator("pre").text_content()
    assert real.locator("mark").text_content() == "class Response:"
    assert double.bounding_box()["y"] == real.bounding_box()["y"]
    colours = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]


def test_a_large_page_filters_by_keyboard_and_draws_a_page_at_a_time(show):
    page = show(html.render(large_report()))
    counts, rows = page.locator(".count"), page.locator("tbody tr")
    assert (counts.all_text_contents(), rows.count()) == (["1000", "5000"], 100)
    page.locator("#uses .more").press("Enter")
    assert rows.count() == 200
    page.locator(".dependency").first.press("Tab")
    page.keyboard.press("Enter")
    assert counts.all_text_contents() == ["500 of 1000", "2500 of 5000"]
    page.keyboard.type("/CALL_499")
    assert counts.all_text_contents() == ["1 of 1000", "6 of 5000"]
    page.get_by_text("Clear filters").press("Enter")
    page.locator("#uses .count", has_not_text="of").wait_for()
    page.locator("#alone").press("Space")
    page.locator("#verdict").press("ArrowDown")
    assert counts.all_text_contents() == ["1000", "6 of 5000"]
