"""Ini keys, as each kind of file spells them, and settings that cannot be used."""

import pytest

from mockfidelity.core import settings
from mockfidelity.core.findings import Level, Severity
from mockfidelity.rules import registry

APP = """
    import smtplib

    def send(client):
        server = smtplib.SMTP("mail.example.com")
        server.hang_up()
        server.ring()
        server.quit(politely=True)
        client.wave()
"""
TEST = """
    import pathlib, pytest
    from unittest.mock import patch
    import app, old

    class Pigeon:
        def wave(self): pass

    {marker}
    def test_send():
        pathlib.Path("ran").touch()
        with patch("smtplib.SMTP"):
            app.send(Pigeon()), old.send(Pigeon())
"""
INI = """
mockfidelity_level = Error
mockfidelity_import_timeout = 90
mockfidelity_rules =
    # Until the upgrade.
    Bad-Call = warn

mockfidelity_ignore = smtplib.SMTP.ring, other.*
mockfidelity_bindings =
    Pigeon = smtplib.SMTP
mockfidelity_source = .
mockfidelity_omit = .\\old.py
"""
TOML = """
mockfidelity_level = "error"
mockfidelity_import_timeout = 90
mockfidelity_rules = ["bad-call = warning"]
mockfidelity_ignore = ["smtplib.SMTP.ring", "other.*"]
mockfidelity_bindings = ["Pigeon = smtplib.SMTP"]
mockfidelity_source = ["app", "old.py"]
mockfidelity_omit = ["old.py"]
"""
FILES = [
    ("pytest.ini", "[pytest]" + INI.replace("\n", "\r\n")),
    ("tox.ini", "[pytest]" + INI),
    ("setup.cfg", "[tool:pytest]" + INI),
    ("pyproject.toml", "[tool.pytest.ini_options]" + TOML),
    *[("pyproject.toml", "[tool.pytest]" + TOML)] * (pytest.version_tuple >= (9,)),
]


def write(project, marker=""):
    project.write({"app.py": APP, "old.py": APP, "test_app.py": TEST.format(marker=marker)})


@pytest.mark.parametrize(("name", "text"), FILES, ids=[text.partition("]")[0][1:] for _, text in FILES])
def test_keys_work_in_every_file(project, name, text):
    write(project)
    (project.path / name).write_bytes(text.encode())
    result = project.pytest("-p", "mockfidelity.plugin", "--strict-config")
    assert result.code == 1
    assert "2 errors, 1 warning, 1 silenced" in result.output
    assert "warning: bad-call" in result.output
    assert "smtplib.SMTP.wave" in result.output


def assert_refused(project, result, *words):
    assert result.code == pytest.ExitCode.USAGE_ERROR
    assert all(word in result.output for word in words)
    assert "Traceback" not in result.output
    assert "INTERNALERROR" not in result.output
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("--mockfidelity-level=strcit", ["--mockfidelity-level", "'strcit'", "nearest is 'strict'"]),
        ("--mockfidelity-report=out.jsno", ["'.jsno'", "nearest is '.json'"]),
        ("-omockfidelity_level=eror", ["mockfidelity_level", "nearest is 'error'"]),
        ("-omockfidelity_rules=bad-cal = off", ["'bad-cal'", "nearest is 'bad-call'"]),
        ("-omockfidelity_rules=bad-call = of", ["'of'", "nearest is 'off'"]),
        ("-omockfidelity_source=ap.py", ["'ap.py'", "nearest is 'app.py'"]),
        ("-omockfidelity_import_timeout=soon", ["mockfidelity_import_timeout", "'soon'"]),
        ("-omockfidelity_bindings=Pigeon = smtplib.SMPT", ["'smtplib.SMPT'", "nearest is 'smtplib.SMTP'"]),
    ],
)
def test_a_bad_setting_stops_the_run(project, argument, words):
    write(project)
    assert_refused(project, project.run(argument), *words)


@pytest.mark.parametrize(
    ("marker", "arguments", "nearest"),
    [
        ("mockfidelity(level='stric')", "", "strict"),
        ("mockfidelity(levle='strict')", "", "level"),
        ("mockfidelity_ignore('bad-cal')", "-p mockfidelity", "bad-call"),
        ("mockfidelity(level='stric')", "-p xdist -n 2", "strict"),
        ("mockfidelity", "-p xdist -n 2 -omockfidelity_rules=bad-cal=off", "bad-call"),
        ("skipif(False)", "-p mockfidelity -p xdist -n 2 -omockfidelity_bindings=Pigeon=smtplib.SMPT", "smtplib.SMTP"),
    ],
)
def test_what_only_collection_shows_stops_the_run_too(project, marker, arguments, nearest):
    pytest.importorskip("xdist" if "xdist" in arguments else "pytest")
    write(project, f"@pytest.mark.{marker}")
    result = project.pytest("-p", "mockfidelity.plugin", *arguments.split())
    assert_refused(project, result, f"nearest is '{nearest}'")


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="pytest 8 ignores this table")
@pytest.mark.parametrize("line", ["mockfidelity_level = true", "mockfidelity_source = 'app'"])
def test_a_toml_value_of_the_wrong_type_is_refused(project, line):
    write(project)
    project.write({"pyproject.toml": f"[tool.pytest]\n{line}"})
    assert_refused(project, project.run(), line.split()[0])


@pytest.mark.parametrize("text", ["strict", " STRICT ", '"strict"', "strict  # for now"])
def test_a_level_as_people_type_it(text):
    assert settings.level(text, "here") is Level.STRICT


@pytest.mark.parametrize(
    "line", ["bad-call=warning", "BAD_CALL : Warn", '"bad-call = warning",', "bad-call = warn ; x"]
)
def test_a_rule_as_people_type_it(line):
    assert registry.severities([line]) == {"bad-call": Severity.WARNING}


@pytest.mark.parametrize(
    ("read", "value", "message"),
    [
        (registry.severities, ["bad-call"], "not of the form"),
        (settings.bindings, ["Fake = a b"], "not a dotted name"),
        (settings.ignored_reals, ["bad-call"], "use mockfidelity_rules"),
        (lambda number: settings.seconds(number, "here"), 0, "above 0"),
        (lambda number: settings.seconds(number, "here"), float("inf"), "up to 1800"),
    ],
)
def test_malformed_values(read, value, message):
    with pytest.raises(settings.SettingError, match=message):
        read(value)
