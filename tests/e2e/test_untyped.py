"""Production that says little about its values: what is still found there, and what must not be."""

from scenarios import scenario_test

LIBRARY = """
from abc import ABC, abstractmethod

class Jar(ABC):
    @abstractmethod
    def clear(self): ...

class MemoryJar(Jar):
    def clear(self): ...
    def dump(self): ...

class Reply:
    status = 200

class Session:
    def __init__(self, jar=None):
        self._jar = jar or MemoryJar()
    @property
    def jar(self) -> Jar:
        return self._jar
    def get(self, url) -> Reply: ...
"""
OPEN_VALUE = """\
import json
class Loop:
    def start(self): ...
    def stop(self): ...
class Timer:
    def pause(self): ...
class Worker:
    def __init__(self, text):
        self.loop = Loop() if not text else json.JSONDecoder().decode(text)
    def run(self):
{}
---
worker = app.Worker("")
worker.loop = Mock()
worker.run()
"""

test_scenario, report = scenario_test(
    {
        "filled_set": """\
class Channel:
    def poll(self): ...
class Poller:
    def __init__(self):
        self.channels = set()
    def open(self):
        self.channels.add(Channel())
    def run(self):
        for channel in self.channels:
            channel.poll()
            channel.poll_all()  # invented-attribute
---
poller = app.Poller()
poller.channels.add(Mock())
poller.run()
""",
        "verb_by_name": """\
import web
class Client:
    def __init__(self):
        self.session = web.Session()
    def send(self, verb):
        return getattr(self.session, verb.lower())("/")  # unverified
    def is_up(self):
        reply = self.send("GET")
        return reply.status and reply.ok  # invented-attribute
---
client = app.Client()
client.session = Mock()
client.is_up()
""",
        "borne_out": OPEN_VALUE.format(
            "        self.loop.start(), self.loop.stop()  # unverified\n"
            "        self.loop.spin_twice()  # invented-attribute?"
        ),
        "too_little_used": OPEN_VALUE.format(
            "        self.loop.start()  # unverified\n        self.loop.spin_twice()  # unverified"
        ),
        "another_class_has_it": OPEN_VALUE.format(
            "        self.loop.start(), self.loop.stop()  # unverified\n        self.loop.pause()  # unverified"
        ),
        "library_chooses": """\
import web
def reset():
    jar = web.Session().jar
    jar.clear()
    jar.dump()  # unverified
    jar.wipe()  # invented-attribute
---
with patch("web.Session"):
    app.reset()
""",
        "plugin_chooses": """\
import plugged_web
def reset():
    plugged_web.Agent().jar.wipe()  # unverified
---
with patch("plugged_web.Agent"):
    app.reset()
""",
        "caller_chooses": """\
import other_web
def reset(jar):
    other_web.Browser(jar).jar.wipe()  # unverified
---
with patch("other_web.Browser"):
    app.reset(None)
""",
    },
    {
        "lib/site-packages/plugged_web.py": LIBRARY.replace("Session", "Agent").replace("or MemoryJar()", "or load()"),
        "lib/site-packages/web.py": LIBRARY,
        "lib/site-packages/other_web.py": LIBRARY.replace("Session", "Browser"),
    },
)
