"""Libraries that are generated or dynamic, probes, altered reals and exceptions, each beside its honest twin."""

from scenarios import scenario_test

FILES = {
    "lib/site-packages/cellar/__init__.py": """
        class Rack:
            def count(self) -> int: return 0
        class Cellar:
            def __getattr__(self, name: str) -> Rack:
                if name.startswith("_"):
                    raise AttributeError(name)
                return self[name]
            def __getitem__(self, name: str) -> Rack: return Rack()
            def open(self):
                ''':return: An instance of :class:`~cellar.Rack`.'''
                return Opening(self)
            def order(self, name, **kwargs):
                known = ["year"]
                known.extend(["region"])
                for key in kwargs:
                    if key not in known:
                        raise TypeError(key)
            def pour(self, **options):
                glass = options.pop("glass", None)
                if options:
                    raise TypeError(options)
            def taste(self, **options):
                return self.pour(**options)
        class Opening:
            def __init__(self, cellar): self.cellar = cellar
            async def __aenter__(self): return await self.cellar.queue.get()
            async def __aexit__(self, *error): pass
        class Label:
            def __init__(self):
                object.__setattr__(self, "text", "")
            def __setattr__(self, name, value):
                if getattr(self, "_is_printed", True):
                    raise AttributeError(name)
                object.__setattr__(self, name, value)
        class Tag:
            def __init__(self): self.text = ""
            def __setattr__(self, name, value):
                if not isinstance(value, str):
                    raise TypeError(name)
                object.__setattr__(self, name, value)
    """,
    "lib/site-packages/cellar/tools.py": "def corkscrew(): pass",
    "lib/site-packages/cellar/cups.py": "def wash(): pass",
}
SCENARIOS = {
    "getattr_for_any_name": """
        from cellar import Cellar
        def run(cellar: Cellar):
            cellar.reds.count()
            cellar.reds.size()  # invented-attribute
        ---
        app.run(MagicMock())
    """,
    "documented_outcome": """
        from cellar import Cellar
        async def run(cellar: Cellar):
            async with cellar.open() as rack:
                rack.count()
                rack.size()  # invented-attribute
        ---
        cellar = MagicMock()
        cellar.open.return_value.__aenter__.return_value = Mock()
        asyncio.run(app.run(cellar))
    """,
    "keywords_that_a_body_refuses": """
        from cellar import Cellar
        def run(cellar: Cellar):
            cellar.order("a", year=1, region="b")
            cellar.order("a", vintage=1)  # bad-call
            cellar.taste(glass=1)
            cellar.taste(cup=1)  # bad-call
        ---
        app.run(Mock())
    """,
    "frozen_by_setattr": """
        from cellar import Label, Tag
        class Sealed:
            def __init__(self):
                self.text = ""
                self._is_sealed = True
            def __setattr__(self, name, value):
                if getattr(self, "_is_sealed", False):
                    raise AttributeError(name)
                object.__setattr__(self, name, value)
        def run(label: Label, tag: Tag, sealed: Sealed):
            label.text = "a"  # invented-setter
            tag.text = "a"  # unverified
            sealed.text = "a"  # invented-setter
        ---
        app.run(Mock(), Mock(), Mock())
    """,
    "submodules": """
        import cellar
        def elsewhere():
            from cellar import cups
        def run():
            cellar.cups.wash()
            cellar.tools.corkscrew()  # invented-attribute?
        ---
        monkeypatch.setattr(app, "cellar", Mock())
        app.run()
    """,
    "probes": """
        import logging, smtplib
        def run(link: smtplib.SMTP):
            print(getattr(link, "tries", 0))  # invented-attribute?
            port = getattr(link, "port", None) or link.default_port  # unverified
            if not hasattr(link, "wave"):  # invented-attribute?
                logging.warning("%s cannot wave", link)
                return None
        def either(link: smtplib.SMTP):
            if hasattr(link, "ping"):  # unverified
                return 1
            return link.noop()
        def default(link: smtplib.SMTP):
            return getattr(link, "port", link.default_port)  # unverified
        ---
        for function in (app.run, app.either, app.default):
            function(Mock(port=None, default_port=25))
    """,
    "method_handed_on": """
        import io, json
        def run(buffer: io.BytesIO):
            return json.loads(buffer.getvalue)  # kind-mismatch
        def as_a_callback(buffer: io.BytesIO):
            return map(buffer.write, [])
        ---
        app.run(NS(getvalue=b"{}")), app.as_a_callback(Mock())
    """,
    "altered_reals": """
        import smtplib, sqlite3
        def run(link: smtplib.SMTP):
            try:
                link.noop()
            except sqlite3.Error as error:
                return error.pgcode, error.args  # invented-attribute
        def read(link: smtplib.SMTP):
            link.timeout
            return link.is_ready  # invented-attribute
        ---
        import smtplib, sqlite3
        error, link = sqlite3.Error(), smtplib.SMTP()
        error.pgcode, link.is_ready, link.timeout = 1, True, 2
        app.run(Mock(noop=Mock(side_effect=error))), app.read(link)
    """,
    "command_line": """
        import argparse
        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("-n", "--dry-run", action="store_true")
            parser.add_argument("path")
            parser.set_defaults(mode=1)
            return run(parser.parse_args())
        def run(options):
            options.dry_run, options.path, options.mode
            return options.dryrun  # invented-attribute
        def annotated(options: argparse.Namespace):
            return options.verbose  # invented-attribute
        ---
        import argparse
        app.run(Mock()), app.annotated(argparse.Namespace(verbose=True))
    """,
    "aws_by_operations": """
        import botocore.exceptions
        class Locker:
            '''Keeps its locks in DynamoDB.'''
            def __init__(self, client): self.client = client
            def lock(self):
                self.client.put_item(TableName="a", Item={})
                self.client.delete_item(TableName="a", Key={})
                self.client.describe_table(TableName="a")
                self.client.read_item(TableName="a")  # invented-attribute?
        ---
        app.Locker(Mock()).lock()
    """,
    "compiled": """
        import brotli
        def run(packer: brotli.Compressor):
            packer.finish()
            packer.done()  # invented-attribute
        ---
        app.run(Mock())
    """,
}
test_scenario, report = scenario_test(SCENARIOS, FILES)
