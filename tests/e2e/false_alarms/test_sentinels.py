"""A constant that marks a missing value is not what a double stands for."""

import pytest
from scenarios import scenario_test

FAKE = """
        class Sender:
            retries = 3
            def send(self): ...
            def flush(self): ...
"""
SCENARIOS = {
    "bare_objects": f"""
        import dataclasses
        class _Unset:
            def __bool__(self): return False
            def __repr__(self): return "unset"
        UNSET = _Unset()
        def by_truth(sender=UNSET):
            if sender:
                sender.send()  # unverified
        def by_identity(sender=UNSET):
            if sender is not UNSET:
                sender.send()  # unverified
        def of_a_library(sender=dataclasses.MISSING):
            if sender is not dataclasses.MISSING:
                sender.send()  # unverified
        class Holder:
            def __init__(self):
                self.sender = UNSET
            def run(self):
                self.sender.send()  # unverified
        ---{FAKE}
        holder = app.Holder()
        for sender in (Sender(), Mock(**{{"close.return_value": 1}})):
            app.by_truth(sender), app.by_identity(sender), app.of_a_library(sender)
            holder.sender = sender
            holder.run()
    """,
    "tested_for": f"""
        import enum, inspect, marks
        from typing import Any
        class Token(enum.Enum):
            ABSENT = enum.auto()
        class Named:
            def __init__(self, name):
                self.name = name
        DEFAULT = Named("default")
        def member(sender: Any = Token.ABSENT):
            if sender == Token.ABSENT:
                return
            sender.send()  # unverified
        def named(sender=DEFAULT):
            return None if sender is DEFAULT else sender.send()  # unverified
        OTHER = Named("other")
        def among(sender=OTHER):
            if sender not in (None, OTHER):
                sender.send()  # unverified
        def by_its_home(sender=marks.BLANK):
            if not marks.is_blank(sender):
                sender.send()  # unverified
        def a_class(sender=inspect.Parameter.empty):
            if sender is not inspect.Parameter.empty:
                sender.send()  # unverified
        class Outbox:
            _NONE = Named("none")
            def __init__(self):
                self.sender = self._NONE
            def run(self):
                if self.sender is not self._NONE:
                    self.sender.send()  # unverified
        ---{FAKE}
        outbox = app.Outbox()
        outbox.sender = sender = Sender()
        app.member(sender), app.named(sender), app.among(sender), app.by_its_home(sender)
        app.a_class(sender), outbox.run()
    """,
    "what_takes_their_place": """
        import smtplib
        class _Unset: ...
        UNSET = _Unset()
        def leave(server=UNSET):
            if server is UNSET:
                server = smtplib.SMTP()
            server.quit()
            server.hang_up()  # invented-attribute
        ---
        app.leave(Mock())
    """,
    "defaults_that_are_none": """
        import dataclasses, smtplib
        @dataclasses.dataclass
        class Settings:
            host: str = ""
        SETTINGS, SERVER = Settings(), smtplib.SMTP()
        def describe(settings=SETTINGS, server=SERVER):
            print(settings.host)
            print(settings.hostname)  # invented-attribute
            if server is not SERVER:
                server.hang_up()  # invented-attribute
        ---
        app.describe(Mock(), Mock())
    """,
}
MARKS = """
    class Mark:
        label = "blank"
    BLANK = Mark()
    def is_blank(value):
        return BLANK is value
"""

test_scenario, report = scenario_test(SCENARIOS, {"marks.py": MARKS})


@pytest.mark.parametrize("name", ["bare_objects", "tested_for"])
def test_a_double_is_not_compared_with_one(report, name):
    assert [found["message"] for found in report["findings"] if found["used_at"].startswith(f"test_{name}")] == []
