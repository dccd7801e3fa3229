"""Keys that a real's data seems to lack."""

from odd_libraries import LIBRARIES
from scenarios import scenario_test

SCENARIOS = {
    "key_of_an_older_format": """
        from typing import TypedDict
        class Saved(TypedDict):
            v: int
            size: int
        def load() -> Saved: ...
        def migrate():
            saved = load()
            if saved["v"] < 2:
                saved.get("length")  # unverified
            if saved["size"] < 2:
                saved.get("width")  # invented-key
        ---
        with patch("APP.load", return_value={"v": 1, "size": 1, "length": 1, "width": 1}):
            app.migrate()
    """,
    "typed_dict_or_anything": """
        from typing import Any, TypedDict
        class Call(TypedDict):
            input: Any
        def load() -> Call: ...
        def run():
            call = load()
            given = call.get("input", call)
            given.get("prompt")  # unverified
            call.get("seed")  # invented-key
        ---
        with patch("APP.load", return_value={"input": {"prompt": "a"}, "seed": 1}):
            app.run()
    """,
    "key_with_a_second_spelling": """
        from typing import TypedDict
        class Saved(TypedDict):
            id: str
        def load() -> Saved: ...
        def identify():
            saved = load()
            saved.get("id", saved.get("old_id"))  # unverified
            saved.get("old_id") or saved["id"]  # unverified
            if "old_id" in saved:  # unverified
                saved["old_id"]  # unverified
            elif "id" in saved:
                pass
            saved["uid"] or saved["id"]  # invented-key
            saved.get("key") or saved.get("name")  # invented-key
        ---
        with patch("APP.load", return_value={"id": "a", "old_id": "a", "uid": "a", "key": "a"}):
            app.identify()
    """,
    "key_that_production_adds": """
        from typing import Any, TypedDict
        class Entry(TypedDict):
            id: str
        def load() -> Entry: ...
        def label(entry: dict[str, Any], summary: dict[str, Any]):
            entry["label"] = "a"
            summary["weight"] = 1
        def show():
            entry = load()
            label(entry, {})
            entry["label"]  # unverified
            entry["weight"]  # invented-key
        ---
        with patch("APP.load"), patch("APP.label"):
            app.show()
    """,
    "key_with_a_fallback_on_the_next_line": """
        from typing import TypedDict
        class Page(TypedDict):
            summaries: list[str]
        def load() -> Page: ...
        def records():
            page = load()
            found = page.get("records")  # unverified
            if not found:
                found = page.get("summaries")
            more = page.get("more")  # invented-key
            if more:
                page.get("summaries")
        ---
        with patch("APP.load", return_value={"records": [1], "more": True, "summaries": []}):
            app.records()
    """,
    "key_of_a_wider_typed_dict": """
        from agents import State
        class Routed(State):
            route: str
        def choose(state: State):
            state["route"]  # unverified
            state["plan"]  # unverified
            state["router"]  # invented-key
        ---
        app.choose(MagicMock())
    """,
    "typed_dict_as_a_class": """
        from typing import TypedDict
        class Job(TypedDict):
            name: str
        def required(job: Job):
            Job.__required_keys__  # unverified
            job.name  # invented-attribute
        ---
        with patch("APP.Job", NS(__required_keys__=())):
            app.required(Mock())
    """,
    "keys_of_a_request": """
        import orders
        def order():
            orders.place([{"sku": "a", "wrap": {"colour": "red"}}, {"voucher": "b"}], notes={"any": "thing"})
            orders.place([{"sku": "a", "wrap": {"color": "red"}}])  # bad-call?
            orders.place([{"sku": "a", "voucher": "b"}])  # bad-call?
            orders.place([{"sku": "a", "options": {"any": "thing"}}])
        ---
        with patch("orders.place"):
            app.order()
    """,
    "keys_that_the_annotation_does_not_rule_out": """
        from typing import Any, cast
        import parcels
        def order():
            line = cast(Any, {"sku": "a", "rush": True})
            parcels.label(line)
            parcels.label({"sku": "a", "rush": True})  # bad-call?
            parcels.send({"from": "a"})
        ---
        with patch("parcels.label"), patch("parcels.send"):
            app.order()
    """,
    "key_that_its_display_has": """
        from typing import TypedDict
        class Limits(TypedDict):
            size: int
        LIMITS: Limits = {"size": 1, "depth": 2}
        def deepest():
            LIMITS["depth"]  # unverified
            LIMITS["width"]  # invented-key
        ---
        with patch("APP.LIMITS", MagicMock()):
            app.deepest()
    """,
}
test_scenario, report = scenario_test(SCENARIOS, LIBRARIES)
