"""Neither names nor other tests change a verdict, on a project that gives each the chance to."""

import invariance

APP = """
    import ftplib, smtplib
    from clock import current

    def same(value):
        return value
    def connect():
        return same(smtplib.SMTP(local_hostname="x"))
    def call(function):
        return function()
    def call_later(function):
        return call(function)
    def call_last(function):
        return call_later(function)

    def ping():
        call_last(connect).noop()
    def stop():
        connect().hang_up()
    def announce(server: smtplib.SMTP, address, rate, handler):
        if address and rate > 0.5:
            server.broadcast(address)
        return handler(server)
    def upload(session: ftplib.FTP):
        session.pwd()
    def stamp():
        return current()
"""
TEST = """
    from unittest.mock import Mock, patch
    import app

    class FakeSession:
        def pwd(self): ...
        def rewind(self): ...

    def test_ping():
        with patch("app.connect"):
            app.ping()
    def test_stop():
        with patch("app.connect"):
            app.stop()
    def test_announce():
        app.announce(Mock(), "aa", 0.9, Mock())
    def test_upload():
        app.upload(FakeSession())
    def test_stamp():
        with patch("clock.current"):
            app.stamp()
"""


def test_names_and_company_change_no_verdict(project):
    project.write({"app.py": APP, "test_app.py": TEST, "clock.py": "def current(): return 1", "pytest.ini": ""})
    renamed, faults = invariance.faults(project.path)
    assert renamed > 10
    assert faults == []
    assert sorted(project.run().rules) == ["invented-attribute", "invented-attribute", "invented-stub", "missed-patch"]
