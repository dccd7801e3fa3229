"""Frameworks that call production's functions: FastAPI, Typer, Flask and Celery."""

from scenarios import scenario_test

FILES = {
    "lib/site-packages/wiring.py": """
        from typing import Any
        class Marker:
            pass
        def Inject() -> Any:
            return Marker()
        def handler(function):
            return function
    """,
}
SCENARIOS = {
    "providers": """
        from typing import Annotated, Any
        import httpx, redis
        from fastapi import Depends, Header
        class Store:
            def load(self): ...
        class Cached(Store):
            def warm(self): ...
        def store():
            yield Cached()
        async def client():
            async with httpx.AsyncClient() as made:
                yield made
        def texts():
            return redis.Redis(decode_responses=True)
        def same(inner=Depends(store)):
            return inner
        Client = Annotated[Any, Depends(client)]
        def view(http: Client, cache: Annotated[redis.Redis, Depends(texts)], base: Store = Depends(store),
                 again=Depends(same), agent=Header("")):
            base.load(), base.warm(), again.warm(), http.headers
            again.save()  # invented-attribute
            http.session  # invented-attribute
            cache.get("k").decode()  # wrong-value-type
            agent.split()  # unverified
        ---
        app.view(Mock(), Mock(**{"get.return_value": b"v"}), Mock(), Mock(), Mock())
    """,
    "a_provider_that_production_overrides": """
        from fastapi import Depends, FastAPI
        class Plain:
            pass
        class Wired:
            def send(self): ...
        def mailer():
            return Plain()
        api = FastAPI()
        api.dependency_overrides[mailer] = Wired
        def view(mail=Depends(mailer)):
            mail.send()
            mail.post()  # invented-attribute
        ---
        app.view(Mock())
    """,
    "defaults_that_are_markers": """
        from pathlib import Path
        import typer, wiring
        def command(source=typer.Argument(...), target: Path = typer.Option(...)):
            source.read_text()  # unverified
            target.read()  # invented-attribute
        @wiring.handler
        def handle(one=wiring.Inject(), other=wiring.Marker()):
            one.send()  # unverified
            other.send()  # unverified
        ---
        app.command(Mock(), Mock()), app.handle(Mock(), Mock())
    """,
    "flask_globals": """
        import sqlite3
        from flask import current_app, g, request
        def connect():
            g.db = sqlite3.connect("d")
        def view():
            request.args.get("q"), request.get_json(), current_app.config
            g.db.commit()  # unverified
            request.json()  # kind-mismatch
            request.query_params  # invented-attribute
            current_app.settings  # invented-attribute
            g.db.save()  # invented-attribute
            g.user  # unverified
        ---
        with patch("APP.request", Mock()), patch("APP.g", Mock()), patch("APP.current_app", Mock()):
            app.view()
    """,
    "celery_tasks": """
        from celery import Celery, Task, shared_task
        queue = Celery()
        class Lenient(Task):
            def apply_async(self, *args, **kwargs): ...
        @queue.task(lane="slow")
        def resize(path: str, width=100): ...
        @shared_task(bind=True)
        def upload(self, path):
            self.update_state(None, "SENT")
            self.set_progress(1)  # invented-attribute
        @queue.task(base=Lenient)
        def other(): ...
        def start():
            resize.delay(1, width=5).ready(), upload.delay("p"), resize.s(width=5).freeze(), resize("p")
            resize.apply_async(("p",), {"width": 5}, countdown=1).id
            resize.delay()  # bad-call
            upload.delay("self", "p")  # bad-call
            resize.s(height=5)  # bad-call
            resize.apply_async(kwargs={"path": "p", "height": 5})  # bad-call
            resize.enqueue("p")  # invented-attribute
            resize.delay("p").done()  # invented-attribute
            queue.AsyncResult("id").is_ready()  # invented-attribute
            resize.lane  # unverified
            other.delay(tenant="t")  # unverified
        ---
        type(app.upload._get_current_object()).run(Mock(), "p")
        with patch("APP.resize"), patch("APP.upload", Mock()), patch("APP.other"), patch("APP.queue"):
            app.start()
    """,
    "llm_replies": """
        from openai import OpenAI
        def ask(client: OpenAI):
            reply = client.chat.completions.create(model="m", messages=[])
            reply.choices[0].message.content, reply.usage.prompt_tokens
            reply.usage.input_tokens  # invented-attribute?
            reply["choices"]  # invented-protocol
            for chunk in client.chat.completions.create(model="m", messages=[], stream=True):
                chunk.choices[0].delta.content
                chunk.choices[0].message  # invented-attribute?
            for event in client.responses.create(model="m", input="i", stream=True):
                if event.type == "response.completed":
                    event.response.output_text
                    event.delta  # invented-attribute?
        ---
        client = MagicMock()
        client.chat.completions.create.side_effect = [MagicMock(), [MagicMock()]]
        client.responses.create.return_value = [Mock(type="response.completed")]
        app.ask(client)
    """,
    "a_double_says_which_event_it_is": """
        from openai import OpenAI
        def read(client: OpenAI):
            for event in client.chat.completions.create(model="m", messages=[]).choices[0].message.tool_calls:
                event.id
                event.function  # invented-attribute?
        ---
        client = MagicMock()
        client.chat.completions.create().choices[0].message.tool_calls = [Mock(type="custom")]
        app.read(client)
    """,
}
test_scenario, report = scenario_test(SCENARIOS, FILES)
