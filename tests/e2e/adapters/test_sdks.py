"""SDKs that are too large to install for a test, in outline."""

from scenarios import scenario_test

FILES = {
    "lib/site-packages/litellm/__init__.py": "from litellm.main import completion",
    "lib/site-packages/litellm/main.py": """
        from litellm.utils import client
        @client
        def completion(model, stream=None, **kwargs): ...
    """,
    "lib/site-packages/litellm/utils.py": """
        def client(function):
            return lambda *args, **kwargs: function(*args, **kwargs)
        class CustomStreamWrapper:
            def __iter__(self): ...
    """,
    "lib/site-packages/litellm/types/__init__.py": "",
    "lib/site-packages/litellm/types/utils.py": """
        import pydantic
        class ModelResponse(pydantic.BaseModel, extra="allow"):
            choices: list
            def __init__(self, usage=None, **fields):
                super().__init__(usage=usage, **fields)
    """,
    "lib/site-packages/stripe/__init__.py": """
        from stripe._stripe_object import StripeObject
        class Customer(StripeObject):
            email: str
            metadata: StripeObject
    """,
    "lib/site-packages/stripe/_stripe_object.py": """
        class StripeObject:
            def __getattr__(self, name):
                return self._data[name]
    """,
}
SCENARIOS = {
    "a_reply_or_a_stream": """
        import litellm
        def ask():
            litellm.completion("m").choices
            litellm.completion("m").usage  # unverified
            litellm.completion("m").content  # invented-attribute?
            litellm.completion("m", stream=True).choices  # invented-attribute
        ---
        with patch("litellm.completion"):
            app.ask()
    """,
    "declared_fields_of_a_resource": """
        import stripe
        def show(customer: stripe.Customer):
            customer.email
            customer.mail  # invented-attribute?
            customer.metadata.plan  # unverified
        ---
        app.show(Mock())
    """,
}
test_scenario, report = scenario_test(SCENARIOS, FILES)
