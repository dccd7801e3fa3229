"""The soundness plugin takes reals for doubles, so an inference that is wrong shows as an error."""

from pathlib import Path

APP = """
    class Pipe:
        length = 1
    def measure(pipe: Pipe):
        return pipe.length + pipe.bore
    def probe(pipe: Pipe):
        return pipe.colour
"""
TEST = """
    from unittest.mock import Mock
    import pytest, app

    def test_measure():
        pipe = app.Pipe()
        pipe.bore = 2
        assert app.measure(pipe) == 3
        app.probe(Mock())
        with pytest.raises(AttributeError):
            app.probe(pipe)
"""


def test_only_what_worked_on_a_real_is_checked_and_no_real_vetoes(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "benchmarks"))
    result = project.run("-p", "soundness", app=APP, test=TEST)
    assert {use["member"]: use["verdict"] for use in result.report["uses"]} == {
        "length": "faithful",
        "bore": "unfaithful",
    }
    assert result.report["notes"] == []
