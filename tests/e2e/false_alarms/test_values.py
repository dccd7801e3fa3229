"""Values whose type is less sure than it looks."""

from odd_libraries import LIBRARIES
from scenarios import scenario_test

SCENARIOS = {
    "stale_annotation": """
        import httpx, requests
        def healthy(reply: httpx.Response):
            return reply.ok  # unverified
        def main():
            healthy(requests.get("u"))
        ---
        app.healthy(Mock())
    """,
    "placeholders": """
        class Link:
            def __init__(self, options=None):
                self.channel = False
                self.options = options or {}
            def go(self):
                self.channel.publish()  # unverified
                self.options.reload()  # unverified
        ---
        link = app.Link(Mock())
        link.channel = Mock()
        link.go()
    """,
    "stand_in_that_is_enough": """
        import httpx, subprocess
        def header(reply: httpx.Response):
            for line in subprocess.check_output(["ls"]).splitlines():
                line.strip()
            return reply.headers["a"].lower(), reply.headers.get("b"), len(reply.content), reply.status_code >= 400
        ---
        with patch("subprocess.check_output", return_value="a"):
            app.header(NS(headers={"a": "A"}, content="text", status_code=200))
    """,
    "own_class_or_something_unfollowed": """
        import httpx
        class View: pass
        def fill(make, frozen):
            view = View() if frozen else make(1) @ 2
            view.update()  # unverified
            client = httpx.Client() if frozen else make(1) @ 2
            client.update()  # invented-attribute?
            View().update()  # invented-attribute
        ---
        with patch("APP.View"), patch("httpx.Client"):
            app.fill(None, True)
    """,
    "annotation_that_knows_the_elements": """
        import ast
        def parsed(text: str) -> list[ast.AST]: ...
        def first_function(text):
            functions: list[ast.FunctionDef] = parsed(text)
            functions[0].args
            functions[0].arguments  # invented-attribute
        ---
        with patch("APP.parsed"):
            app.first_function("")
    """,
    "override_that_decides_a_librarys_result": """
        import tricky
        class Decoding(tricky.Agent):
            def request(self):
                return tricky.later()
        class Plain(tricky.Agent): pass
        def look_up(decoding: Decoding, plain: Plain):
            decoding.get()["id"]  # unverified
            plain.get()["id"]  # invented-protocol
        ---
        app.look_up(MagicMock(), MagicMock())
    """,
    "own_property_with_a_wrong_annotation": """
        import pkgutil
        class Clock:
            @property
            def now(self) -> float:
                return pkgutil.resolve_name("time:time")
            @property
            def zone(self) -> str:
                return "UTC"
            def read(self):
                self.now()  # unverified
                self.zone()  # kind-mismatch
        ---
        with patch("APP.Clock.zone"), patch("pkgutil.resolve_name"):
            app.Clock().read()
    """,
    "container_that_a_callee_fills": """
        def plugin_name() -> str: ...
        def load(source):
            filled = {"name": plugin_name()}
            exec(source, filled)
            filled["name"].activate()  # unverified
            kept = {"name": plugin_name()}
            kept["name"].activate()  # invented-attribute
        ---
        with patch("APP.plugin_name"):
            app.load("")
    """,
    "wrapper_that_forwards_to_its_data": """
        import bodies
        def count():
            bodies.wrapped().get("deleted")  # unverified
            bodies.by_field().get("deleted")  # wrong-value-type?
        ---
        with patch("bodies.wrapped", return_value={"deleted": 1}), patch("bodies.by_field", return_value={"a": 1}):
            app.count()
    """,
    "overload_that_gives_back_its_argument": """
        import quoting
        def as_pattern(text):
            quoting.escape(text).replace("*", ".*")  # unverified
            quoting.escape(b"*").replace("*", ".*")  # wrong-value-type
        ---
        with patch("quoting.escape", return_value="a*"):
            app.as_pattern("a*")
    """,
    "argument_that_a_type_variable_refuses": """
        import os.path
        def kind():
            _, suffix = os.path.splitext(range(3))  # wrong-argument-type
            return suffix.lower()  # unverified
        ---
        with patch("os.path.splitext", return_value=("a", MagicMock())):
            app.kind()
    """,
    "field_that_a_validator_converts": """
        import pkgutil
        from pydantic import BaseModel, model_validator
        class Store(BaseModel):
            config: dict
            labels: dict
            @model_validator(mode="after")
            def build(self):
                self.config = pkgutil.resolve_name("stores:Config")(**self.config)
                return self
        def describe(store: Store):
            store.config.collection  # unverified
            store.labels.collection  # invented-attribute
        ---
        app.describe(Mock())
    """,
    "constructor_whose_overload_is_open": """
        import subprocess
        def output(text, **options):
            subprocess.Popen(["ls"], **options).communicate()[0].decode()
            subprocess.Popen(["ls"], text=text).communicate()[0].decode()
            subprocess.Popen(["ls"], text=True).communicate()[0].decode()  # invented-attribute
        ---
        with patch("subprocess.Popen"):
            app.output(False)
    """,
    "callback_annotated_as_plain": """
        from collections.abc import Callable
        def log(event) -> None: ...
        class Bus:
            def __init__(self, listener: Callable[[str], None]):
                self.listener = listener
            async def emit(self, done: Callable[[], bool]):
                await self.listener("event")  # unverified
                await done()  # unverified
                await log("event")  # async-mismatch
        ---
        with patch("APP.log", AsyncMock()):
            asyncio.run(app.Bus(AsyncMock()).emit(AsyncMock()))
    """,
    "result_of_a_sync_or_async_client": """
        import tricky
        class Async:
            async def fetch(self): ...
        class Sync:
            def fetch(self):
                return tricky.later()
        def first(either: Sync | Async, only: Async):
            either.fetch()[0]  # unverified
            only.fetch()[0]  # async-mismatch
        ---
        app.first(MagicMock(), MagicMock())
    """,
    "field_that_its_own_validator_converts": """
        from pydantic import BaseModel, field_validator
        class Settings(BaseModel):
            origins: str
            hosts: str
            @field_validator("origins")
            @classmethod
            def split(cls, value):
                return value.split(",")
            @field_validator("hosts", mode="before")
            @classmethod
            def join(cls, value):
                return value.strip()
        def allow(settings: Settings):
            settings.origins.append("*")  # unverified
            settings.hosts.append("*")  # invented-attribute
        ---
        app.allow(Mock())
    """,
    "own_annotation_on_json": """
        import json
        def settings(text) -> dict:
            return json.loads(text)
        def defaults() -> dict:
            return {}
        def first(text):
            settings(text).append(1)  # unverified
            defaults().append(1)  # wrong-value-type
        ---
        with patch("APP.settings", return_value=[]), patch("APP.defaults", return_value=[]):
            app.first("[]")
    """,
    "real_that_was_on_its_way_to_another_subclass": """
        class Stage:
            def enter(self, owner):
                owner.is_open
                return self.prepare(owner)
        class Printing(Stage):
            def prepare(self, printer):
                return printer.tray  # unverified
        class Mailing(Stage):
            def prepare(self, mailer): ...
        class Mailer:
            is_open = True
        def count(mailer):
            mailer.is_open
            if not mailer.is_open:
                mailer.outbox  # invented-attribute?
        ---
        app.Mailing().enter(app.Mailer())
        app.Printing().enter(Mock())
        app.count(app.Mailer())
        app.count(Mock(is_open=False))
    """,
    "value_that_a_base_class_keeps_for_a_sibling": """
        class Ink: pass
        class Tool:
            def __init__(self, supply):
                self.supply = supply
        class Pen(Tool):
            def __init__(self):
                super().__init__(Ink())
        class Stapler(Tool):
            def staple(self):
                self.supply.take_one()  # unverified
        ---
        app.Stapler(Mock()).staple()
    """,
    "own_annotations_that_no_code_bears_out": """
        from collections.abc import Callable
        class Sketch:
            def __init__(self, render: Callable[[], str]):
                self.render = render
                self.strokes: list[tuple] = []
            def bend(self):
                self.strokes[0][1] = 0  # invented-protocol?
                self.render().close()  # invented-attribute?
        ---
        sketch = app.Sketch(Mock())
        sketch.strokes = MagicMock()
        sketch.bend()
    """,
    "class_that_the_object_is_set_up_with": """
        class Quiet:
            def run(self, document): ...
        class Step:
            def __init__(self, kind):
                self.kind = kind
            def nest(self):
                inner = self.kind()
                inner.run()  # unverified
                Quiet().run()  # bad-call
        def main():
            Step(Quiet).nest()
        ---
        with patch("APP.Quiet"):
            app.Step(Mock()).nest()
    """,
}
test_scenario, report = scenario_test(SCENARIOS, LIBRARIES)
